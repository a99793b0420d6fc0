package driver

import (
	"runtime"
	"sync/atomic"
	"syscall"
	"time"
)

var ownGoroutines atomic.Int64

// spawn starts a goroutine that usage does not count.
func spawn(work func()) {
	ownGoroutines.Add(1)
	go func() {
		defer ownGoroutines.Add(-1)
		work()
	}()
}

func usage(call *Call) (Result, error) {
	if call.Collect {
		// The second collection frees what pools and finalizers held during the first.
		runtime.GC()
		runtime.GC()
	}
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	var process syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &process); err != nil {
		return nil, Fault("cannot read the CPU time: " + err.Error())
	}
	return Result{
		// The main goroutine is the driver's too.
		"tasks":      max(int64(runtime.NumGoroutine())-ownGoroutines.Load()-1, 0),
		"heap_bytes": memory.HeapAlloc,
		"cpu_ms":     time.Duration(process.Utime.Nano() + process.Stime.Nano()).Milliseconds(),
	}, nil
}
