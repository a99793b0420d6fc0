package main

import (
	"github.com/apache/rocketmq-client-go/v2/primitive"
	"github.com/apache/rocketmq-client-go/v2/producer"
)

// A producer has one selector for all its sends. This one hands each message to the client's own selector for it.
type selector struct{ manual, hash, roundRobin producer.QueueSelector }

func newSelector() selector {
	return selector{
		manual:     producer.NewManualQueueSelector(),
		hash:       producer.NewHashQueueSelector(),
		roundRobin: producer.NewRoundRobinQueueSelector(),
	}
}

func (choices selector) of(message *primitive.Message) producer.QueueSelector {
	switch {
	case message.Queue != nil:
		return choices.manual
	case message.GetShardingKey() != "":
		return choices.hash
	default:
		return choices.roundRobin
	}
}
