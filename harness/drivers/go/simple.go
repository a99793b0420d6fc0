package main

import (
	"context"

	rmq "github.com/apache/rocketmq-clients/golang/v5"

	"rmqconform/driver"
)

func init() { build.Kinds["simple"] = buildSimple }

func buildSimple(start *driver.Call) (driver.Client, error) {
	config, err := configure(start, "await_ms")
	if err != nil {
		return nil, err
	}
	consumer, err := rmq.NewSimpleConsumer(config,
		withAwait(start.Options.Await.Duration()), withSubscriptions(filtersByTopic(start)))
	if err != nil {
		return nil, err
	}
	return withLifecycle(start, consumer, addReceiveCalls(consumer, subscriptionCalls(consumer)))
}

func addReceiveCalls(consumer rmq.SimpleConsumer, calls driver.Client) driver.Client {
	calls["receive"] = func(call *driver.Call) (driver.Result, error) {
		views, err := consumer.Receive(context.Background(), call.Max, call.Invisible.Duration())
		return driver.Messages(call, views, err)
	}
	calls["ack"] = func(call *driver.Call) (driver.Result, error) {
		view, err := driver.Referenced[*rmq.MessageView](call)
		if err != nil {
			return nil, err
		}
		return nil, consumer.Ack(context.Background(), view)
	}
	calls["change_invisible"] = func(call *driver.Call) (driver.Result, error) {
		view, err := driver.Referenced[*rmq.MessageView](call)
		if err != nil {
			return nil, err
		}
		return nil, consumer.ChangeInvisibleDuration(view, call.Invisible.Duration())
	}
	return calls
}
