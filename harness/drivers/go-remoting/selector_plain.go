//go:build !last_broker

package main

import (
	"github.com/apache/rocketmq-client-go/v2/primitive"
)

func (choices selector) Select(message *primitive.Message, queues []*primitive.MessageQueue) *primitive.MessageQueue {
	return choices.of(message).Select(message, queues)
}
