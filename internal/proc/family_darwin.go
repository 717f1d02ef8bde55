package proc

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// macOS hands every orphan to launchd, so a supervisor takes a regular census
// instead. It misses a process that leaves both its session and its parent
// between two of them.
const adoptsOrphans = false

func adopt(tag) error { return nil }
func tagOf(int) tag   { return 0 }

func executable() (string, error) { return os.Executable() }

func commandAttr() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true}
}

func processes() []process {
	rows, _ := unix.SysctlKinfoProcSlice("kern.proc.uid", os.Getuid())
	table := make([]process, len(rows))
	for i := range rows {
		table[i] = fromRow(&rows[i])
	}
	return table
}

func inspect(pid int) (process, bool) {
	row, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return process{}, false
	}
	return fromRow(row), true
}

func fromRow(row *unix.KinfoProc) process {
	const zombie = 5 // SZOMB in sys/proc.h
	pid := int(row.Proc.P_pid)
	session, _ := unix.Getsid(pid)
	return process{
		identity: identity{pid: pid, started: uint64(row.Proc.P_starttime.Nano())},
		parent:   int(row.Eproc.Ppid),
		session:  session,
		zombie:   row.Proc.P_stat == zombie,
	}
}
