package driver

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"
	"sync"
	"time"
)

const (
	mostInFlight    = 64
	pauseAfterError = 10 * time.Millisecond
	pollTime        = Millis(100)
)

// part makes one of the client's ordinary calls for a bulk call. Its messages get no refs.
func (call *Call) part(handler func(*Call) (Result, error), arguments Call, output func(Result, error)) {
	arguments.Client, arguments.harness, arguments.session = call.Client, call.harness, call.session
	arguments.isPart, arguments.output = true, output
	arguments.attempt(handler)
}

func inGoroutines(count int, work func(number int)) {
	var running sync.WaitGroup
	running.Add(count)
	for number := range count {
		spawn(func() { defer running.Done(); work(number) })
	}
	running.Wait()
}

// sendResults collects how the sends of one send_many ended.
type sendResults struct {
	lock     sync.Mutex
	ended    map[int]bool
	failed   []Result
	repeated []int
	// refusal is an error that is not the client's. It becomes the answer to the whole call.
	refusal error
}

// note returns false if that send had already ended.
func (results *sendResults) note(index int, result Result, err error) bool {
	results.lock.Lock()
	defer results.lock.Unlock()
	if results.ended[index] {
		results.repeated = append(results.repeated, index)
		return false
	}
	results.ended[index] = true
	receipts, _ := result["receipts"].([]Receipt)
	switch {
	case isClientError(err):
		results.failed = append(results.failed, Result{"index": index, "error": err.Error()})
	case err != nil:
		results.refusal = err
	case len(receipts) == 0:
		results.failed = append(results.failed, Result{"index": index, "status": "NO_RECEIPT"})
	case receipts[0].Status != "SEND_OK":
		results.failed = append(results.failed, Result{"index": index, "status": receipts[0].Status})
	}
	return true
}

func numberedMessage(call *Call, index int) Outgoing {
	message := call.Message
	message.Body = fmt.Append(nil, call.Prefix, index)
	message.Body = append(message.Body, bytes.Repeat([]byte{'.'}, max(call.BodySize-len(message.Body), 0))...)
	if call.MessageGroups > 0 {
		group := fmt.Sprint("g", index%call.MessageGroups)
		message.MessageGroup = &group
	}
	return message
}

func sendMany(client Client, call *Call) (Result, error) {
	threads, mode := max(call.Threads, 1), cmp.Or(call.Mode, "sync")
	slots := map[string]int{"sync": threads, "async": mostInFlight}[mode]
	if slots == 0 {
		return nil, Fault(fmt.Sprintf("send_many has no mode %q", mode))
	}
	inFlight := make(chan struct{}, slots)
	results := sendResults{ended: map[int]bool{}}
	inGoroutines(threads, func(thread int) {
		for index := call.First; index < call.First+call.Count; index++ {
			share := index
			if call.MessageGroups > 0 {
				share %= call.MessageGroups
			}
			if share%threads != thread {
				continue
			}
			inFlight <- struct{}{}
			send := Call{Mode: mode, Messages: []Outgoing{numberedMessage(call, index)}}
			call.part(client["send"], send, func(result Result, err error) {
				if results.note(index, result, err) {
					<-inFlight
				}
			})
		}
	})
	for range slots {
		inFlight <- struct{}{}
	}
	results.lock.Lock()
	defer results.lock.Unlock()
	failed, repeated := append([]Result{}, results.failed...), append([]int{}, results.repeated...)
	return Result{"failed": failed, "repeated": repeated}, results.refusal
}

// drainer makes the calls of one drain, and counts the client's errors.
type drainer struct {
	client  Client
	call    *Call
	lock    sync.Mutex
	errors  int
	refusal error
}

func (loop *drainer) note(err error) {
	loop.lock.Lock()
	defer loop.lock.Unlock()
	if isClientError(err) {
		loop.errors++
	} else if err != nil {
		loop.refusal = err
	}
}

// make returns a result without messages if the call failed.
func (loop *drainer) make(name string, arguments Call) (result Result) {
	loop.call.part(loop.client[name], arguments, func(given Result, err error) { result = given; loop.note(err) })
	return result
}

func (loop *drainer) round() {
	call := loop.call
	receive := Call{Max: cmp.Or(call.Max, 32), Invisible: cmp.Or(call.Invisible, 30_000), Timeout: pollTime}
	messages, received := loop.make("receive", receive)["messages"].([]any)
	if !received {
		time.Sleep(pauseAfterError)
		return
	}
	loop.note(call.record(messages))
	if call.session.kind != "pull" {
		for _, message := range messages {
			loop.make("ack", Call{subject: message})
		}
	} else if len(messages) > 0 {
		loop.make("commit", Call{})
	}
}

func drain(client Client, call *Call) (Result, error) {
	if !call.session.bulk {
		return nil, Fault("drain needs a consumer that started with the option bulk")
	}
	loop := drainer{client: client, call: call}
	deadline := time.Now().Add(call.Wait.Duration())
	if !strings.HasSuffix(call.session.kind, "push") {
		inGoroutines(max(call.Threads, 1), func(int) {
			for loop.round(); time.Now().Before(deadline); {
				loop.round()
			}
		})
	}
	return Result{"bodies": call.session.takeProcessed(), "errors": loop.errors}, loop.refusal
}
