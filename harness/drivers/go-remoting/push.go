package main

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/apache/rocketmq-client-go/v2/consumer"
	"github.com/apache/rocketmq-client-go/v2/primitive"

	"rmqconform/driver"
)

var (
	pushOptions = []string{"orderly", "max_retries"}

	withThreads, withCacheMessages, withCacheMiB func(int) consumer.Option
)

func init() { build.Kinds["push"] = buildPush }

func buildPush(start *driver.Call) (driver.Client, error) {
	options, err := consumerOptions(start, pushOptions...)
	if err != nil {
		return nil, err
	}
	given := start.Options
	options = append(options, consumer.WithConsumerOrder(given.Orderly))
	if given.BatchSize != 0 {
		options = append(options, consumer.WithConsumeMessageBatchMaxSize(given.BatchSize))
	}
	if given.Threads != 0 {
		options = append(options, withThreads(given.Threads))
	}
	if given.CacheMessages != 0 {
		options = append(options, withCacheMessages(given.CacheMessages))
	}
	if given.CacheMiB != 0 {
		options = append(options, withCacheMiB(given.CacheMiB))
	}
	if given.MaxRetries != nil {
		options = append(options, consumer.WithMaxReconsumeTimes(*given.MaxRetries))
	}
	client, err := consumer.NewPushConsumer(options...)
	if err != nil {
		return nil, err
	}

	var failures atomic.Int64
	listener := func(listening context.Context, messages ...*primitive.MessageExt) (consumer.ConsumeResult, error) {
		toResult := func(answer driver.Answer) consumer.ConsumeResult { return consumeResult(listening, answer) }
		result := driver.Consume(start, messages, toResult)
		// An application may fail with or without an error, so the failures take turns. The first has none.
		if result != consumer.ConsumeSuccess && failures.Add(1)%2 == 0 {
			return result, errors.New("the scenario told the listener to fail")
		}
		return result, nil
	}
	subscribe := func(topic string, filter consumer.MessageSelector) error {
		return client.Subscribe(topic, filter, listener)
	}
	calls := driver.Client{}
	if pausing, canPause := any(client).(pausable); canPause {
		calls["pause"] = func(*driver.Call) (driver.Result, error) { pausing.Suspend(); return nil, nil }
		calls["resume"] = func(*driver.Call) (driver.Result, error) { pausing.Resume(); return nil, nil }
	}
	return withConsumerCalls(start, client, subscribe, calls)
}

type pausable interface {
	Suspend()
	Resume()
}

func consumeResult(listening context.Context, answer driver.Answer) consumer.ConsumeResult {
	if answer.Outcome == "ok" {
		return consumer.ConsumeSuccess
	}
	if orderly, isOrderly := primitive.GetOrderlyCtx(listening); isOrderly {
		if answer.Outcome == "suspend" {
			orderly.SuspendCurrentQueueTimeMillis = int(answer.Suspend)
		}
		return consumer.SuspendCurrentQueueAMoment
	}
	if concurrent, isConcurrent := primitive.GetConcurrentlyCtx(listening); isConcurrent && answer.Outcome == "partial" {
		concurrent.AckIndex = answer.Accept - 1
		return consumer.ConsumeSuccess
	}
	return consumer.ConsumeRetryLater
}
