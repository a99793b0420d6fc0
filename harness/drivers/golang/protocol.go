// Package driver is the harness's side of the Go drivers: the protocol of docs/drivers.md, with no client in it.
package driver

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
)

// Call holds the arguments of every call; each call reads its own.
type Call struct {
	Name   string `json:"call"`
	Client string `json:"client"`
	Inside *int64 `json:"inside"`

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
	AskWhenSent  bool       `json:"ask"`
	Reuse        bool       `json:"reuse"`
	Collect      bool       `json:"collect"`
	Body         []byte     `json:"body_base64"`
	Max          int32      `json:"max"`
	Timeout      Millis     `json:"timeout_ms"`
	Invisible    Millis     `json:"invisible_ms"`
	LiteTopic    string     `json:"lite_topic"`
	// A number for seek, an object for subscribe_lite.
	Offset json.RawMessage `json:"offset"`

	Prefix        string `json:"prefix"`
	First         int    `json:"first"`
	Count         int    `json:"count"`
	Threads       int    `json:"threads"`
	BodySize      int    `json:"body_size"`
	MessageGroups int    `json:"message_groups"`
	Wait          Millis `json:"wait_ms"`

	line    json.RawMessage
	harness *connection
	session *session
	output  func(Result, error)
	// A part of a bulk call has its message in subject, and not in Ref.
	isPart  bool
	subject any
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
	RequestTimeout  Millis          `json:"request_timeout_ms"`
	Await           Millis          `json:"await_ms"`
	TLS             bool            `json:"tls"`
	Namespace       string          `json:"namespace"`
	AccessKey       string          `json:"access_key"`
	SecretKey       string          `json:"secret_key"`
	SessionToken    string          `json:"session_token"`
	VIP             bool            `json:"vip"`
	SharedInstance  bool            `json:"shared_instance"`
	DefaultIdentity bool            `json:"default_identity"`
	Trace           bool            `json:"trace"`
	Bulk            bool            `json:"bulk"`
	MaxAttempts     int             `json:"max_attempts"`
	Transactions    bool            `json:"transactions"`
	Compression     string          `json:"compression"`
	From            json.RawMessage `json:"from"`
	Orderly         bool            `json:"orderly"`
	Broadcast       bool            `json:"broadcast"`
	BatchSize       int             `json:"batch_size"`
	Threads         int             `json:"threads"`
	CacheMessages   int             `json:"cache_messages"`
	CacheMiB        int             `json:"cache_mib"`
	ParallelGroups  bool            `json:"parallel_groups"`
	MaxRetries      *int32          `json:"max_retries"`
}

// UnmarshalJSON also notes which options were given.
func (options *Options) UnmarshalJSON(text []byte) error {
	type plain Options
	return options.decode(text, (*plain)(options))
}

// Outgoing is a message to send, or the changes to one. A zero value means that the field is absent.
type Outgoing struct {
	given
	Topic        string            `json:"topic"`
	Body         []byte            `json:"body_base64"`
	Tag          *string           `json:"tag"`
	Keys         []string          `json:"keys"`
	Properties   map[string]string `json:"properties"`
	Flag         *int32            `json:"flag"`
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

// changesSince gives the fields that differ from those of an earlier message, and of the properties the entries.
func (message Outgoing) changesSince(earlier Outgoing) (changes Outgoing, err error) {
	if !hasAllKeys(message.values, earlier.values) || !hasAllKeys(message.Properties, earlier.Properties) {
		return changes, Unsupported("a reused message cannot lose a field or a property")
	}
	differing := maps.Clone(message.values)
	maps.DeleteFunc(differing, func(name string, value json.RawMessage) bool {
		return bytes.Equal(value, earlier.values[name])
	})
	text, _ := json.Marshal(differing)
	if err := json.Unmarshal(text, &changes); err != nil {
		return changes, Fault("cannot read the changes: " + err.Error())
	}
	maps.DeleteFunc(changes.Properties, func(name, value string) bool {
		old, existed := earlier.Properties[name]
		return existed && old == value
	})
	return changes, nil
}

func hasAllKeys[Value any](now, earlier map[string]Value) bool {
	for key := range earlier {
		if _, found := now[key]; !found {
			return false
		}
	}
	return true
}

// given keeps the fields of an object as they came, so that a driver refuses what it would otherwise ignore.
type given struct{ values map[string]json.RawMessage }

func (fields *given) decode(text []byte, into any) error {
	if err := json.Unmarshal(text, &fields.values); err != nil {
		return err
	}
	return json.Unmarshal(text, into)
}

// allow makes Only accept a key.
func (fields given) allow(name string) { delete(fields.values, name) }

// Only returns Unsupported if a key was given that is in none of the lists.
func (fields given) Only(known ...[]string) error {
	var others []string
	for name, value := range fields.values {
		// An option that is false asks for nothing.
		if string(value) != "false" && !slices.Contains(slices.Concat(known...), name) {
			others = append(others, name)
		}
	}
	if others != nil {
		return Unsupported(fmt.Sprintf("this build has no API for %q", slices.Min(others)))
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
	Body            Body              `json:"body_base64"`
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
