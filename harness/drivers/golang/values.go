package driver

import (
	"encoding/base64"
	"time"
)

// Millis is a duration as the protocol writes it.
type Millis int64

// Duration converts to Go's unit.
func (millis Millis) Duration() time.Duration { return time.Duration(millis) * time.Millisecond }

// Body is a message body. Unlike a plain []byte, a nil one is written as empty text.
type Body []byte

// MarshalText is used by the JSON encoder.
func (body Body) MarshalText() ([]byte, error) {
	return base64.StdEncoding.AppendEncode(nil, body), nil
}

func objects[Message any](messages []Message) []any {
	return Each(messages, func(message Message) any { return message })
}

// Each describes every item. The list is never nil, which JSON would write as null.
func Each[Item, Description any](items []Item, describe func(Item) Description) []Description {
	descriptions := make([]Description, 0, len(items))
	for _, item := range items {
		descriptions = append(descriptions, describe(item))
	}
	return descriptions
}
