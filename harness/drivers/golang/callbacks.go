package driver

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
)

// The first outcome of each callback is the one to take after a fault in the driver.
var outcomes = map[string][]string{
	"consume": {"fail", "ok", "throw", "suspend", "partial"},
	"execute": {"unknown", "commit", "rollback"},
	"check":   {"unknown", "commit", "rollback"},
	"sent":    {"ok"},
}

// openCallback waits for its answer. Its goroutine runs the calls that are made inside it.
type openCallback struct {
	changed *sync.Cond
	work    []func()
	answer  json.RawMessage
}

func (callback *openCallback) run(work func()) {
	callback.changed.L.Lock()
	defer callback.changed.L.Unlock()
	callback.work = append(callback.work, work)
	callback.changed.Signal()
}

func (callback *openCallback) finish(answer json.RawMessage) {
	callback.run(func() { callback.answer = answer })
}

func (callback *openCallback) next() (work func()) {
	callback.changed.L.Lock()
	defer callback.changed.L.Unlock()
	for len(callback.work) == 0 {
		callback.changed.Wait()
	}
	work, callback.work = callback.work[0], callback.work[1:]
	return work
}

// Ask makes a callback for the call's client, with the client's message objects, and waits for the answer.
func (call *Call) Ask(name string, messages ...any) Answer {
	answer, err := call.ask(name, messages)
	if err != nil {
		call.reportFault(err)
		return Answer{Outcome: outcomes[name][0]}
	}
	return answer
}

func (call *Call) ask(name string, messages []any) (answer Answer, err error) {
	id := call.harness.lastCallback.Add(1)
	line := Result{"callback": name, "id": id, "client": call.Client}
	if messages != nil {
		if line["messages"], err = call.remember(messages); err != nil {
			return answer, err
		}
	}
	callback := &openCallback{changed: sync.NewCond(&sync.Mutex{})}
	call.harness.unanswered.Store(id, callback)
	call.harness.write(line)
	for callback.answer == nil {
		callback.next()()
	}
	if json.Unmarshal(callback.answer, &answer) != nil || !slices.Contains(outcomes[name], answer.Outcome) {
		return answer, Fault(fmt.Sprintf("%s cannot take the answer %s", name, callback.answer))
	}
	return answer, nil
}

func (call *Call) reportFault(fault error) {
	call.harness.write(Result{"driver_error": fault.Error(), "client": call.Client})
}

// Consume is a whole listener. The outcome "throw" is a panic, for the client to handle.
func Consume[Message, Status any](start *Call, messages []Message, toStatus func(Answer) Status) (status Status) {
	answer := Answer{Outcome: "ok"}
	var err error
	if start.Options.Bulk {
		err = start.record(objects(messages))
	} else {
		answer = start.Ask("consume", objects(messages)...)
	}
	if answer.Outcome == "throw" {
		panic(errors.New("the scenario told the listener to throw"))
	}
	if err == nil {
		err = ownCode(func() error { status = toStatus(answer); return nil })
	}
	if err != nil {
		start.reportFault(err)
		return toStatus(Answer{Outcome: "fail"})
	}
	return status
}

// Completed answers an async send from the client's completion callback.
func (call *Call) Completed(describe func() (Result, error)) {
	if call.AskWhenSent {
		call.Ask("sent")
	}
	call.attempt(func(*Call) (Result, error) { return describe() })
}
