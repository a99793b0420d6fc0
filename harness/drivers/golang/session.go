package driver

import (
	"bytes"
	"encoding/json"
	"fmt"
	"sync"
	"sync/atomic"
)

var (
	messagesByRef sync.Map
	lastRef       atomic.Int64
)

// session is what the driver holds for one client.
type session struct {
	kind string
	bulk bool
	// built is closed once the client is built, or once that has failed.
	built chan struct{}

	lock            sync.Mutex
	client          Client
	refs            []string
	processed       []string
	previousMessage any
	previousFields  Outgoing
}

func newSession(start *Call) *session {
	return &session{kind: start.Kind, bulk: start.Options.Bulk, built: make(chan struct{})}
}

func (held *session) setClient(client Client) {
	held.lock.Lock()
	defer held.lock.Unlock()
	held.client = client
}

func (held *session) awaitClient() Client {
	<-held.built
	held.lock.Lock()
	defer held.lock.Unlock()
	return held.client
}

// forget empties the session, because a client that leaks its listener keeps the session too.
func (held *session) forget() {
	held.lock.Lock()
	defer held.lock.Unlock()
	for _, ref := range held.refs {
		messagesByRef.Delete(ref)
	}
	held.client, held.refs, held.processed, held.previousMessage, held.previousFields = nil, nil, nil, nil, Outgoing{}
}

func (held *session) takeProcessed() []string {
	held.lock.Lock()
	defer held.lock.Unlock()
	bodies := append([]string{}, held.processed...)
	held.processed = nil
	return bodies
}

func (call *Call) describe(messages []any) (descriptions []Received, err error) {
	err = ownCode(func() error { descriptions = Each(messages, call.harness.driver.Describe); return nil })
	return descriptions, err
}

// remember describes messages, and keeps them so that later calls can name them.
func (call *Call) remember(messages []any) ([]Received, error) {
	descriptions, err := call.describe(messages)
	call.session.lock.Lock()
	defer call.session.lock.Unlock()
	for at := range descriptions {
		ref := fmt.Sprint("m", lastRef.Add(1))
		descriptions[at].Ref = ref
		messagesByRef.Store(ref, messages[at])
		call.session.refs = append(call.session.refs, ref)
	}
	return descriptions, err
}

// record keeps bodies for the next drain, without their padding.
func (call *Call) record(messages []any) error {
	descriptions, err := call.describe(messages)
	call.session.lock.Lock()
	defer call.session.lock.Unlock()
	for _, message := range descriptions {
		call.session.processed = append(call.session.processed, string(bytes.TrimRight(message.Body, ".")))
	}
	return err
}

// Messages makes the result of a call from the messages and the error that the client returned.
func Messages[Message any](call *Call, messages []Message, err error) (Result, error) {
	if err != nil {
		return nil, err
	}
	if call.isPart {
		return Result{"messages": objects(messages)}, nil
	}
	descriptions, err := call.remember(objects(messages))
	return Result{"messages": descriptions}, err
}

// Referenced finds the message object that a call's ref names.
func Referenced[Message any](call *Call) (Message, error) {
	stored := call.subject
	if !call.isPart {
		stored, _ = messagesByRef.Load(call.Ref)
	}
	message, found := stored.(Message)
	if !found {
		return message, Fault(fmt.Sprintf("no received message has the ref %q", call.Ref))
	}
	return message, nil
}

// MessageToSend gives the object for a send that is not a batch: a new one, or with reuse the previous one.
func MessageToSend[Message any](
	call *Call, create func(Outgoing) (Message, error), update func(Message, Outgoing) error,
) (message Message, err error) {
	if len(call.Messages) != 1 {
		return message, Fault("only a batch has other than one message")
	}
	fields, held := call.Messages[0], call.session
	if message, err = create(fields); err != nil || call.isPart {
		return message, err
	}
	held.lock.Lock()
	defer held.lock.Unlock()
	if previous, exists := held.previousMessage.(Message); exists && call.Reuse {
		changes, err := fields.changesSince(held.previousFields)
		if err == nil {
			err = update(previous, changes)
		}
		if err != nil {
			return message, err
		}
		message = previous
	}
	held.previousMessage, held.previousFields = message, fields
	return message, nil
}

// edit changes a received message, and lists the given fields that now read differently.
func edit(call *Call) (Result, error) {
	message, err := Referenced[any](call)
	if err != nil {
		return nil, err
	}
	var changes Outgoing
	if err := json.Unmarshal(call.line, &changes); err != nil {
		return nil, Fault("cannot read the changes: " + err.Error())
	}
	changed := []string{}
	err = ownCode(func() error {
		before := fieldsOf(call.harness.driver.Describe(message))
		call.harness.driver.Edit(message, changes)
		after := fieldsOf(call.harness.driver.Describe(message))
		for _, name := range []string{"body_base64", "tag", "keys", "properties"} {
			if changes.values[name] != nil && !bytes.Equal(before[name], after[name]) {
				changed = append(changed, name)
			}
		}
		return nil
	})
	return Result{"changed": changed}, err
}

func fieldsOf(message Received) (fields map[string]json.RawMessage) {
	text, _ := json.Marshal(message)
	_ = json.Unmarshal(text, &fields)
	return fields
}
