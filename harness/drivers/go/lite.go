//go:build lite_push || lite_simple

package main

import "rmqconform/driver"

func boundTopic(start *driver.Call) (string, error) {
	if len(start.Subscriptions) == 0 {
		return "", driver.Fault("a lite consumer needs a topic to bind to")
	}
	first := start.Subscriptions[0]
	if first.Expression != "" && first.Expression != "*" {
		return "", driver.Unsupported("a lite consumer takes no filter")
	}
	return first.Topic, nil
}

func liteCalls(consumer liteSubscriber) driver.Client {
	return driver.Client{
		"subscribe_lite": func(call *driver.Call) (driver.Result, error) {
			if call.Offset == nil {
				return nil, consumer.SubscribeLite(call.LiteTopic)
			}
			return nil, subscribeAtOffset(consumer, call)
		},
		"unsubscribe_lite": func(call *driver.Call) (driver.Result, error) {
			return nil, consumer.UnSubscribeLite(call.LiteTopic)
		},
	}
}
