package driver

import (
	"encoding/json"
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

// Result is the result of a call. It is nil if the client returns nothing.
type Result map[string]any

// Client is a client that was built, as the calls that it has. They include "start" and "close".
type Client map[string]func(*Call) (Result, error)

// Driver describes one build of a client.
type Driver struct {
	Name string
	// Kinds builds each kind of client. Its keys are capabilities too.
	Kinds        map[string]func(*Call) (Client, error)
	Capabilities []string
	// ErrorCode finds the numeric code in an error of the client.
	ErrorCode func(error) (code int, found bool)
	// Describe reads a message object that the client handed over.
	Describe func(message any) Received
	// Edit changes such an object in place, as far as the client allows.
	Edit func(message any, changes Outgoing)
}

// sharedCapabilities are those that this package provides for every client.
var sharedCapabilities = []string{"exit", "usage", "bulk", "default_identity", "acting", "early_calls"}

type connection struct {
	driver       *Driver
	socket       net.Conn
	writing      sync.Mutex
	sessions     sync.Map
	lastCallback atomic.Int64
	unanswered   sync.Map
}

// Serve answers the harness's calls until the connection ends, or until the call exit.
func (driver *Driver) Serve() {
	socket, err := net.Dial("tcp", os.Getenv("RMQCONFORM_HARNESS"))
	if err != nil {
		log.Fatalf("cannot reach the harness named by RMQCONFORM_HARNESS: %v", err)
	}
	harness := &connection{driver: driver, socket: socket}
	capabilities := slices.Concat(driver.Capabilities, sharedCapabilities)
	for kind := range driver.Kinds {
		capabilities = append(capabilities, kind)
	}
	slices.Sort(capabilities)
	harness.write(Result{"hello": Result{
		"protocol": 1, "client": driver.Name, "version": version, "pid": os.Getpid(), "capabilities": capabilities,
	}})

	input := json.NewDecoder(socket)
	for {
		var line json.RawMessage
		if err := input.Decode(&line); err != nil {
			log.Printf("the harness's connection ended: %v", err)
			return
		}
		harness.accept(line)
	}
}

func (harness *connection) write(line Result) {
	text, err := json.Marshal(line)
	if err != nil {
		fault := Result{"driver_error": "cannot write a line as JSON: " + err.Error()}
		if _, isCallback := line["callback"]; isCallback {
			fault["client"] = line["client"]
		} else {
			fault["id"] = line["id"]
		}
		text, _ = json.Marshal(fault)
	}
	harness.writing.Lock()
	defer harness.writing.Unlock()
	// A write fails only when the connection has ended, which the reader sees too.
	_, _ = harness.socket.Write(append(text, '\n'))
}

// accept never blocks: every call runs on another goroutine.
func (harness *connection) accept(line json.RawMessage) {
	// These are read first, so that a call with a bad argument can still be answered.
	var header struct {
		ID       json.RawMessage
		Callback *int64 `json:"answer"`
	}
	_ = json.Unmarshal(line, &header)
	if header.Callback != nil {
		if callback, found := harness.unanswered.LoadAndDelete(*header.Callback); found {
			callback.(*openCallback).finish(line)
		}
		return
	}
	call := &Call{line: line, harness: harness, output: func(result Result, err error) {
		harness.answer(header.ID, result, err)
	}}
	if err := json.Unmarshal(line, call); err != nil {
		call.output(nil, Fault("cannot read the call: "+err.Error()))
		return
	}
	if call.Name == "start" {
		harness.sessions.Store(call.Client, newSession(call))
	}
	if found, exists := harness.sessions.Load(call.Client); exists {
		call.session = found.(*session)
	}
	work := func() { call.attempt(harness.dispatch) }
	if call.Inside == nil {
		spawn(work)
	} else if callback, found := harness.unanswered.Load(*call.Inside); found {
		callback.(*openCallback).run(work)
	} else {
		call.output(nil, Fault(fmt.Sprintf("no callback with the id %d waits for an answer", *call.Inside)))
	}
}

func (harness *connection) dispatch(call *Call) (Result, error) {
	switch call.Name {
	case "ping":
		return nil, nil
	case "exit":
		call.output(nil, nil)
		harness.socket.Close()
		return nil, ErrAnsweredLater
	case "usage":
		return usage(call)
	case "edit":
		return edit(call)
	case "start":
		return start(call)
	case "forget":
		harness.sessions.Delete(call.Client)
		if call.session != nil {
			call.session.forget()
		}
		return nil, nil
	default:
		return callClient(call)
	}
}

func start(call *Call) (Result, error) {
	client, err := build(call)
	if err != nil {
		return nil, err
	}
	return client["start"](call)
}

// build lets other calls reach the client, or tells them that there is none.
func build(call *Call) (Client, error) {
	defer close(call.session.built)
	buildKind, found := call.harness.driver.Kinds[call.Kind]
	if !found {
		return nil, Unsupported(fmt.Sprintf("this build has no client of the kind %q", call.Kind))
	}
	call.Options.allow("default_identity")
	if call.Kind != "producer" {
		call.Options.allow("bulk")
	}
	client, err := buildKind(call)
	if err == nil {
		call.session.setClient(client)
	}
	return client, err
}

func callClient(call *Call) (Result, error) {
	if call.session == nil {
		return nil, Fault(fmt.Sprintf("there is no client named %q", call.Client))
	}
	client := call.session.awaitClient()
	switch {
	case client == nil && call.Name == "close":
		return nil, nil
	case client == nil:
		return nil, Unsupported("the start failed and gave no client object to call")
	case call.Name == "send_many" && client["send"] != nil:
		return sendMany(client, call)
	case call.Name == "drain":
		return drain(client, call)
	case client[call.Name] == nil:
		return nil, Unsupported(fmt.Sprintf("this client has no API for %q", call.Name))
	default:
		return client[call.Name](call)
	}
}

func (harness *connection) answer(id json.RawMessage, result Result, err error) {
	line := Result{"id": id}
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
		if code, found := harness.driver.ErrorCode(err); found {
			description["code"] = code
		}
		line["error"] = description
	}
	harness.write(line)
}
