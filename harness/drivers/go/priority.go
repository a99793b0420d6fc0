//go:build priority

package main

import (
	rmq "github.com/apache/rocketmq-clients/golang/v5"

	"rmqconform/driver"
)

func init() {
	build.Capabilities = append(build.Capabilities, "priority")
	messageFields = append(messageFields, "priority")
	optionalSetters = append(optionalSetters, func(outgoing driver.Outgoing, message *rmq.Message) error {
		if outgoing.Priority == nil {
			return nil
		}
		return message.SetPriority(*outgoing.Priority)
	})
}
