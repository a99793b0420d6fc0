// Package driver is the harness's side of the Go drivers: the protocol of docs/drivers.md, with no client in it.
package driver

import (
	"encoding/json"
	"fmt"
	"slices"
)

// Unsupported is the error of a call, option or field for which the build under test has no API.
type Unsupported string

func (reason Unsupported) Error() string { return string(reason) }

// Fault is an error that is not the client's.
type Fault string

func (reason Fault) Error() string { return string(reason) }

// Call holds the arguments of every call; each call reads its own.
type Call struct {
	ID     json.RawMessage `json:"id"`
	Name   string          `json:"call"`
	Client string          `json:"client"`

	Kind          string         `json:"kind"`
	NameServer    string         `json:"nameserver"`
	Proxy         string         `json:"proxy"`
	Group         string         `json:"group"`
	Topics        []string       `json:"topics"`
	Subscriptions []Subscription `json:"subscriptions"`
	Options       Options        `json:"options"`

	Subscription
	Mode         string     `json:"mode"`
	Messages     []Outgoing `json:"messages"`
	Message      Outgoing   `json:"message"`
	RecallHandle string     `json:"recall_handle"`
	Ref          string     `json:"ref"`
	Body         []byte     `json:"body_base64"`
	Max          int32      `json:"max"`
	Timeout      Millis     `json:"timeout_ms"`
	Invisible    Millis     `json:"invisible_ms"`
	LiteTopic    string     `json:"lite_topic"`
	// A number for seek, an object for subscribe_lite.
	Offset json.RawMessage `json:"offset"`

	harness *connection
}

// Subscription is a topic with its filter.
type Subscription struct {
	Topic      string `json:"topic"`
	Expression string `json:"expression"`
	Filter     string `json:"filter"`
}

// Options are the options of start. A zero value means that the option is absent.
type Options struct {
	given
	RequestTimeout Millis          `json:"request_timeout_ms"`
	Await          Millis          `json:"await_ms"`
	TLS            bool            `json:"tls"`
	Namespace      string          `json:"namespace"`
	AccessKey      string          `json:"access_key"`
	SecretKey      string          `json:"secret_key"`
	SessionToken   string          `json:"session_token"`
	VIP            bool            `json:"vip"`
	SharedInstance bool            `json:"shared_instance"`
	MaxAttempts    int             `json:"max_attempts"`
	Transactions   bool            `json:"transactions"`
	Compression    string          `json:"compression"`
	From           json.RawMessage `json:"from"`
	Orderly        bool            `json:"orderly"`
	Broadcast      bool            `json:"broadcast"`
	BatchSize      int             `json:"batch_size"`
	Threads        int             `json:"threads"`
	MaxRetries     *int32          `json:"max_retries"`
}

// UnmarshalJSON also notes which options were given.
func (options *Options) UnmarshalJSON(text []byte) error {
	type plain Options
	return options.decode(text, (*plain)(options))
}

// Outgoing is a message to send.
type Outgoing struct {
	given
	Topic        string            `json:"topic"`
	Body         []byte            `json:"body_base64"`
	Tag          *string           `json:"tag"`
	Keys         []string          `json:"keys"`
	Properties   map[string]string `json:"properties"`
	Flag         int32             `json:"flag"`
	MessageGroup *string           `json:"message_group"`
	LiteTopic    *string           `json:"lite_topic"`
	DelayLevel   *int              `json:"delay_level"`
	DeliverAt    *int64            `json:"deliver_at_ms"`
	Priority     *int32            `json:"priority"`
	Queue        *Queue            `json:"queue"`
}

// UnmarshalJSON also notes which fields were given.
func (message *Outgoing) UnmarshalJSON(text []byte) error {
	type plain Outgoing
	return message.decode(text, (*plain)(message))
}

// given lists the keys of an object, so that a driver refuses what it would otherwise ignore.
type given struct{ names []string }

func (fields *given) decode(text []byte, into any) error {
	var values map[string]json.RawMessage
	if err := json.Unmarshal(text, &values); err != nil {
		return err
	}
	for name, value := range values {
		// A switch that is off asks for nothing.
		if string(value) != "false" {
			fields.names = append(fields.names, name)
		}
	}
	slices.Sort(fields.names)
	return json.Unmarshal(text, into)
}

// Only returns Unsupported if a key was given that is in none of the lists.
func (fields given) Only(known ...[]string) error {
	for _, name := range fields.names {
		if !slices.Contains(slices.Concat(known...), name) {
			return Unsupported(fmt.Sprintf("this build has no API for %q", name))
		}
	}
	return nil
}

// Queue names one queue of a topic.
type Queue struct {
	Topic  string `json:"topic,omitempty"`
	Broker string `json:"broker,omitempty"`
	Queue  int    `json:"queue"`
}

// Receipt is the result of sending one message or batch.
type Receipt struct {
	*Queue
	Status          string `json:"status"`
	MessageID       string `json:"message_id,omitempty"`
	OffsetMessageID string `json:"offset_message_id,omitempty"`
	QueueOffset     int64  `json:"queue_offset"`
	TransactionID   string `json:"transaction_id,omitempty"`
	RecallHandle    string `json:"recall_handle,omitempty"`
}

// Received is a message as the client presents it.
type Received struct {
	Ref             string            `json:"ref"`
	MessageID       string            `json:"message_id,omitempty"`
	Topic           string            `json:"topic"`
	Body            string            `json:"body_base64"`
	Tag             string            `json:"tag,omitempty"`
	Keys            []string          `json:"keys,omitempty"`
	Properties      map[string]string `json:"properties,omitempty"`
	Flag            *int32            `json:"flag,omitempty"`
	MessageGroup    string            `json:"message_group,omitempty"`
	LiteTopic       string            `json:"lite_topic,omitempty"`
	DeliverAt       int64             `json:"deliver_at_ms,omitempty"`
	Attempt         int32             `json:"attempt,omitempty"`
	Born            int64             `json:"born_ms,omitempty"`
	Broker          string            `json:"broker,omitempty"`
	Queue           *int              `json:"queue,omitempty"`
	QueueOffset     *int64            `json:"queue_offset,omitempty"`
	OffsetMessageID string            `json:"offset_message_id,omitempty"`
}

// Answer is the harness's answer to a callback.
type Answer struct {
	Outcome string `json:"outcome"`
	Suspend Millis `json:"suspend_ms"`
	Accept  int32  `json:"accept"`
}
