package driver

import (
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"
)

// Unsupported is the error of a call, option or field for which the build under test has no API.
type Unsupported string

func (reason Unsupported) Error() string { return string(reason) }

// Fault is an error that is not the client's.
type Fault string

func (reason Fault) Error() string { return string(reason) }

// ErrAnsweredLater tells Serve that a completion callback answers the call, through Call.Completed.
var ErrAnsweredLater = errors.New("answered later")

func isClientError(err error) bool {
	switch err.(type) {
	case nil, Unsupported, Fault:
		return false
	default:
		return true
	}
}

// attempt makes the call and answers it. A panic in the client is not recovered: it would end an application too.
func (call *Call) attempt(handler func(*Call) (Result, error)) {
	defer func() {
		if driverIsPanicking() {
			call.output(nil, panicFault(recover()))
		}
	}()
	if result, err := handler(call); err != ErrAnsweredLater {
		call.output(result, err)
	}
}

// ownCode runs code that only converts values, so any panic in it is a Fault, even inside a getter of the client.
func ownCode(convert func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = panicFault(value)
		}
	}()
	return convert()
}

func panicFault(value any) error { return Fault(fmt.Sprintf("panic: %v\n%s", value, debug.Stack())) }

// driverIsPanicking tells a deferred function whether the driver has the innermost frame of a panic, not counting
// the standard library.
func driverIsPanicking() bool {
	addresses := make([]uintptr, 64)
	frames := runtime.CallersFrames(addresses[:runtime.Callers(0, addresses)])
	for panicking, more := false, true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		host, _, hasPath := strings.Cut(frame.Function, "/")
		switch {
		case !panicking:
			panicking = frame.Function == "runtime.gopanic"
		case host == "rmqconform" || strings.HasPrefix(host, "main."):
			return true
		case hasPath && strings.Contains(host, "."):
			return false
		}
	}
	return false
}
