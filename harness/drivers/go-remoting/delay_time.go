//go:build delay_time

package main

import (
	"time"

	"github.com/apache/rocketmq-client-go/v2/primitive"
)

func init() {
	build.Capabilities = append(build.Capabilities, "delay_time")
	messageFields = append(messageFields, "deliver_at_ms")
	setDeliveryTime = func(message *primitive.Message, millis int64) { message.WithDelayTimestamp(time.UnixMilli(millis)) }
}
