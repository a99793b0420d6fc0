package driver

import (
	"encoding/base64"
	"fmt"
	"sync"
	"sync/atomic"
	"time"
)

// Millis is a duration as the protocol writes it.
type Millis int64

// Duration converts to Go's unit.
func (millis Millis) Duration() time.Duration { return time.Duration(millis) * time.Millisecond }

var (
	messagesByRef sync.Map
	lastRef       atomic.Int64
)

// Remember begins the description of a client's message object, and lets later calls name it.
func Remember(message any, topic string, body []byte) Received {
	ref := fmt.Sprint("m", lastRef.Add(1))
	messagesByRef.Store(ref, message)
	return Received{Ref: ref, Topic: topic, Body: base64.StdEncoding.EncodeToString(body)}
}

// Referenced finds the message object that a call's ref names.
func Referenced[Message any](call *Call) (Message, error) {
	stored, _ := messagesByRef.Load(call.Ref)
	message, found := stored.(Message)
	if !found {
		return message, Fault(fmt.Sprintf("no received message has the ref %q", call.Ref))
	}
	return message, nil
}

// Each describes every item. The list is never nil, which JSON would write as null.
func Each[Item, Description any](items []Item, describe func(Item) Description) []Description {
	descriptions := make([]Description, 0, len(items))
	for _, item := range items {
		descriptions = append(descriptions, describe(item))
	}
	return descriptions
}
