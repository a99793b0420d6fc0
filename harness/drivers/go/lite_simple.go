//go:build lite_simple

package main

import (
	rmq "github.com/apache/rocketmq-clients/golang/v5"

	"rmqconform/driver"
)

func init() { build.Kinds["lite_simple"] = buildLiteSimple }

func buildLiteSimple(start *driver.Call) (driver.Client, error) {
	config, err := configure(start, "await_ms")
	if err != nil {
		return nil, err
	}
	topic, err := boundTopic(start)
	if err != nil {
		return nil, err
	}
	consumer, err := rmq.NewLiteSimpleConsumer(config,
		rmq.NewLiteSimpleConsumerConfig(topic), withAwait(start.Options.Await.Duration()))
	if err != nil {
		return nil, err
	}
	return withLifecycle(start, consumer, addReceiveCalls(consumer, liteCalls(consumer)))
}
