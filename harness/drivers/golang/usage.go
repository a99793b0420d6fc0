package driver

import (
	"regexp"
	"runtime"
	"runtime/pprof"
	"strings"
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

var (
	topAndCreator = regexp.MustCompile(`(?m)^goroutine .*\n(?:[^(\s]*/)?(\S+)\(.*\n(?:.+\n)*?created by (?:\S*/)?(\S+)`)
	// The numbers of closures change when the code is edited.
	notInOrigin = regexp.MustCompile(`[(*)]|\.func[\d.]+$`)
)

// origins counts the goroutines by the function that started them, and by the one that they are in.
func origins() (map[string]int, error) {
	var stacks strings.Builder
	if err := pprof.Lookup("goroutine").WriteTo(&stacks, 2); err != nil {
		return nil, Fault("cannot list the goroutines: " + err.Error())
	}
	counts := map[string]int{}
	for _, match := range topAndCreator.FindAllStringSubmatch(stacks.String(), -1) {
		if !strings.HasSuffix(match[2], ".spawn") {
			counts[notInOrigin.ReplaceAllString(match[2], "")+" in "+notInOrigin.ReplaceAllString(match[1], "")]++
		}
	}
	return counts, nil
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
	figures := Result{
		// The main goroutine is the driver's too.
		"tasks":      max(int64(runtime.NumGoroutine())-ownGoroutines.Load()-1, 0),
		"heap_bytes": memory.HeapAlloc,
		"cpu_ms":     time.Duration(process.Utime.Nano() + process.Stime.Nano()).Milliseconds(),
	}
	var err error
	if call.Collect {
		figures["origins"], err = origins()
	}
	return figures, err
}
