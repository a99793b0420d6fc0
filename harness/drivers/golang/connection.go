package driver

import (
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"net"
	"os"
	"slices"
	"sync"
	"sync/atomic"
)

// version is the client's, set by the build.
var version string

// ErrAnsweredLater tells Serve that a callback answers the call, through Call.Answer.
var ErrAnsweredLater = errors.New("answered later")

// Result is the result of a call. It is nil if the client returns nothing.
type Result map[string]any

// Client is a started client, as the calls that it has.
type Client map[string]func(*Call) (Result, error)

// Driver describes one build of a client.
type Driver struct {
	Name string
	// Kinds builds and starts each kind of client. Its keys are capabilities too.
	Kinds        map[string]func(*Call) (Client, error)
	Capabilities []string
	// ErrorCode finds the numeric code in an error of the client.
	ErrorCode func(error) (code int, found bool)
}

type connection struct {
	driver       *Driver
	writing      sync.Mutex
	output       *json.Encoder
	clients      sync.Map
	lastCallback atomic.Int64
	waiting      sync.Map
}

// Serve answers the harness's calls until the connection ends.
func (driver *Driver) Serve() {
	socket, err := net.Dial("tcp", os.Getenv("RMQCONFORM_HARNESS"))
	if err != nil {
		log.Fatalf("cannot reach the harness named by RMQCONFORM_HARNESS: %v", err)
	}
	harness := &connection{driver: driver, output: json.NewEncoder(socket)}
	capabilities := slices.Clone(driver.Capabilities)
	for kind := range driver.Kinds {
		capabilities = append(capabilities, kind)
	}
	slices.Sort(capabilities)
	harness.write(Result{"hello": Result{
		"protocol": 1, "client": driver.Name, "version": version, "capabilities": capabilities,
	}})

	input := json.NewDecoder(socket)
	for {
		var line json.RawMessage
		if err := input.Decode(&line); err != nil {
			log.Printf("the harness's connection ended: %v", err)
			return
		}
		// Nothing recovers here: a panic that would end an application ends the driver.
		go harness.handle(line)
	}
}

func (harness *connection) write(line Result) {
	harness.writing.Lock()
	defer harness.writing.Unlock()
	// A write fails only when the connection has ended, which the reader sees too.
	_ = harness.output.Encode(line)
}

func (harness *connection) handle(line json.RawMessage) {
	var answer struct {
		Answer
		Callback *int64 `json:"answer"`
	}
	if json.Unmarshal(line, &answer) == nil && answer.Callback != nil {
		if waiter, found := harness.waiting.LoadAndDelete(*answer.Callback); found {
			waiter.(chan Answer) <- answer.Answer
		}
		return
	}
	// The id is read first, so that a call with a bad argument can still be answered.
	var header struct{ ID json.RawMessage }
	_ = json.Unmarshal(line, &header)
	call := &Call{ID: header.ID, harness: harness}
	if err := json.Unmarshal(line, call); err != nil {
		call.Answer(nil, Fault("cannot read the call: "+err.Error()))
		return
	}
	if result, err := harness.dispatch(call); err != ErrAnsweredLater {
		call.Answer(result, err)
	}
}

func (harness *connection) dispatch(call *Call) (Result, error) {
	if call.Name == "start" {
		start, found := harness.driver.Kinds[call.Kind]
		if !found {
			return nil, Unsupported(fmt.Sprintf("this build has no client of the kind %q", call.Kind))
		}
		client, err := start(call)
		if err != nil {
			// Nothing runs, so there is nothing to close.
			client = Client{"close": func(*Call) (Result, error) { return nil, nil }}
		}
		harness.clients.Store(call.Client, client)
		return nil, err
	}
	client, found := harness.clients.Load(call.Client)
	if !found {
		return nil, Fault(fmt.Sprintf("no started client is named %q", call.Client))
	}
	handler, found := client.(Client)[call.Name]
	if !found {
		return nil, Unsupported(fmt.Sprintf("this client has no API for %q", call.Name))
	}
	return handler(call)
}

// Answer reports what the client's call returned.
func (call *Call) Answer(result Result, err error) {
	line := Result{"id": call.ID}
	switch err := err.(type) {
	case nil:
		if result == nil {
			result = Result{}
		}
		line["result"] = result
	case Unsupported:
		line["unsupported"] = err.Error()
	case Fault:
		line["driver_error"] = err.Error()
	default:
		description := Result{"message": err.Error(), "type": fmt.Sprintf("%T", err)}
		if code, found := call.harness.driver.ErrorCode(err); found {
			description["code"] = code
		}
		line["error"] = description
	}
	call.harness.write(line)
}

// Ask makes a callback for the call's client, and waits for the harness's answer.
func (call *Call) Ask(callback string, messages ...Received) Answer {
	id := call.harness.lastCallback.Add(1)
	waiter := make(chan Answer, 1)
	call.harness.waiting.Store(id, waiter)
	line := Result{"callback": callback, "id": id, "client": call.Client}
	if messages != nil {
		line["messages"] = messages
	}
	call.harness.write(line)
	return <-waiter
}

// Consume asks what a listener does with its messages. The outcome "throw" is a panic, for the client to handle.
func (call *Call) Consume(messages ...Received) Answer {
	answer := call.Ask("consume", messages...)
	if answer.Outcome == "throw" {
		panic(errors.New("the scenario told the listener to throw"))
	}
	return answer
}
