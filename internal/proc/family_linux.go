package proc

import (
	"bytes"
	"os"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

const adoptsOrphans = true

// executable names Ralph's program even after an upgrade has replaced the file.
func executable() (string, error) { return "/proc/self/exe", nil }

func commandAttr() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
}

// adopt makes this process the parent of its descendants' orphans, and marks
// them all with t so that Ralph can find them if this process is killed.
//
// The mark is the limit on file locks. Linux has not enforced it since 2.4,
// and it survives setsid, a double fork and an emptied environment.
func adopt(t tag) error {
	var limit unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_LOCKS, &limit) == nil {
		limit.Cur = uint64(t)
		// Under a lower hard limit, Ralph has only the session to go by.
		_ = unix.Setrlimit(unix.RLIMIT_LOCKS, &limit)
	}
	return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
}

// tagOf returns a process's tag, or a number that is no tag.
func tagOf(pid int) tag {
	var limit unix.Rlimit
	_ = unix.Prlimit(pid, unix.RLIMIT_LOCKS, nil, &limit) // another user's is not Ralph's to end
	return tag(limit.Cur)
}

func processes() []process {
	entries, _ := os.ReadDir("/proc")
	var table []process
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			if p, ok := inspect(pid); ok {
				table = append(table, p)
			}
		}
	}
	return table
}

func inspect(pid int) (process, bool) {
	// Positions in proc_pid_stat(5), counted from the end of the command's
	// name, which may itself hold spaces and brackets.
	const state, parent, session, started = 0, 1, 3, 19
	stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if len(fields) <= started {
		return process{}, false
	}
	p := process{identity: identity{pid: pid}, zombie: fields[state] == "Z"}
	p.parent, _ = strconv.Atoi(fields[parent])
	p.session, _ = strconv.Atoi(fields[session])
	p.started, _ = strconv.ParseUint(fields[started], 10, 64)
	return p, true
}
