package awake

import (
	"context"
	"runtime"

	"golang.org/x/sys/windows"
)

var setThreadExecutionState = windows.NewLazySystemDLL("kernel32.dll").NewProc("SetThreadExecutionState")

func inhibit(ctx context.Context) {
	const continuous, systemRequired = 0x80000000, 0x1
	runtime.LockOSThread() // the request belongs to a thread
	defer runtime.UnlockOSThread()
	_, _, _ = setThreadExecutionState.Call(continuous | systemRequired)
	<-ctx.Done()
	_, _, _ = setThreadExecutionState.Call(continuous)
}
