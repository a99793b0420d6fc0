//go:build lite_push

package main

import (
	"time"

	rmq "github.com/apache/rocketmq-clients/golang/v5"

	"rmqconform/driver"
)

// The constructor demands an invisible time. This is the one in the client's example.
const liteInvisibleTime = 30 * time.Second

func init() { build.Kinds["lite_push"] = buildLitePush }

func buildLitePush(start *driver.Call) (driver.Client, error) {
	config, err := configurePush(start)
	if err != nil {
		return nil, err
	}
	topic, err := boundTopic(start)
	if err != nil {
		return nil, err
	}
	consumer, err := rmq.NewLitePushConsumer(config,
		rmq.NewLitePushConsumerConfig(topic, liteInvisibleTime), listenerOptions(start)...)
	if err != nil {
		return nil, err
	}
	return withLifecycle(start, consumer, liteCalls(consumer))
}
