//go:build lite_send

package main

import (
	rmq "github.com/apache/rocketmq-clients/golang/v5"

	"rmqconform/driver"
)

func init() {
	build.Capabilities = append(build.Capabilities, "lite_send")
	messageFields = append(messageFields, "lite_topic")
	liteTopicOf = (*rmq.MessageView).GetLiteTopic
	optionalSetters = append(optionalSetters, func(outgoing driver.Outgoing, message *rmq.Message) error {
		if outgoing.LiteTopic != nil {
			message.SetLiteTopic(*outgoing.LiteTopic)
		}
		return nil
	})
}
