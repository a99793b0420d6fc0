package main

import (
	rmq "github.com/apache/rocketmq-clients/golang/v5"

	"rmqconform/driver"
)

func filterOf(subscription driver.Subscription) *rmq.FilterExpression {
	if subscription.Filter == "sql" {
		return rmq.NewFilterExpressionWithType(subscription.Expression, rmq.SQL92)
	}
	return rmq.NewFilterExpression(subscription.Expression)
}

func filtersByTopic(start *driver.Call) map[string]*rmq.FilterExpression {
	filters := map[string]*rmq.FilterExpression{}
	for _, subscription := range start.Subscriptions {
		filters[subscription.Topic] = filterOf(subscription)
	}
	return filters
}

type subscriber interface {
	Subscribe(topic string, filter *rmq.FilterExpression) error
	Unsubscribe(topic string) error
}

func subscriptionCalls(consumer subscriber) driver.Client {
	return driver.Client{
		"subscribe": func(call *driver.Call) (driver.Result, error) {
			return nil, consumer.Subscribe(call.Topic, filterOf(call.Subscription))
		},
		"unsubscribe": func(call *driver.Call) (driver.Result, error) { return nil, consumer.Unsubscribe(call.Topic) },
	}
}
