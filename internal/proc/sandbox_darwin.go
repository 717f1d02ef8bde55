package proc

import "errors"

// SandboxAvailable returns why [Cmd.Writable] cannot be enforced here, or nil.
func SandboxAvailable() error {
	return errors.New("the sandbox needs Linux; on macOS, run Ralph in a container or a virtual machine")
}

func confine([]string) error { return SandboxAvailable() }

// Confined reports whether this process may be in a sandbox.
func Confined() bool { return false }
