package main

import (
	"strconv"
	"time"

	"github.com/apache/rocketmq-client-go/v2/consumer"

	"rmqconform/driver"
)

var (
	consumerTLS   func() consumer.Option
	withTimestamp func(string) consumer.Option
)

func consumerOptions(start *driver.Call, ownOptions ...string) ([]consumer.Option, error) {
	if err := checkStart(start, append([]string{"from", "broadcast", "batch_size"}, ownOptions...)); err != nil {
		return nil, err
	}
	given := start.Options
	options, err := startingPoint(string(given.From))
	if err != nil {
		return nil, err
	}
	options = append(options,
		consumer.WithNameServer(nameServers(start)),
		consumer.WithGroupName(start.Group),
		consumer.WithNamespace(given.Namespace),
		consumer.WithCredentials(credentialsOf(given)),
		consumer.WithVIPChannel(given.VIP),
	)
	if !given.DefaultIdentity {
		options = append(options, consumer.WithInstance(instanceName(start)))
	}
	if given.Trace {
		options = append(options, consumer.WithTrace(traceConfig(start)))
	}
	if given.Broadcast {
		options = append(options, consumer.WithConsumerModel(consumer.BroadCasting))
	}
	if given.TLS {
		options = append(options, consumerTLS())
	}
	return options, nil
}

func startingPoint(from string) ([]consumer.Option, error) {
	switch from {
	case "":
		return nil, nil
	case `"first"`:
		return []consumer.Option{consumer.WithConsumeFromWhere(consumer.ConsumeFromFirstOffset)}, nil
	case `"last"`:
		return []consumer.Option{consumer.WithConsumeFromWhere(consumer.ConsumeFromLastOffset)}, nil
	}
	millis, err := strconv.ParseInt(from, 10, 64)
	if err != nil {
		return nil, driver.Fault("unknown starting point " + from)
	}
	if withTimestamp == nil {
		return nil, driver.Unsupported("this build cannot start from a time")
	}
	// The client reads this text as UTC.
	text := time.UnixMilli(millis).UTC().Format("20060102150405")
	return []consumer.Option{consumer.WithConsumeFromWhere(consumer.ConsumeFromTimestamp), withTimestamp(text)}, nil
}

type subscriber interface {
	lifecycle
	Unsubscribe(topic string) error
}

// withConsumerCalls makes the first subscriptions, and adds the calls that change them.
func withConsumerCalls(
	start *driver.Call, client subscriber, subscribeTo func(string, consumer.MessageSelector) error, calls driver.Client,
) (driver.Client, error) {
	subscribe := func(subscription driver.Subscription) error {
		filter := consumer.MessageSelector{Type: consumer.TAG, Expression: subscription.Expression}
		if subscription.Filter == "sql" {
			filter.Type = consumer.SQL92
		}
		return subscribeTo(subscription.Topic, filter)
	}
	for _, subscription := range start.Subscriptions {
		if err := subscribe(subscription); err != nil {
			return nil, err
		}
	}
	calls["subscribe"] = func(call *driver.Call) (driver.Result, error) { return nil, subscribe(call.Subscription) }
	calls["unsubscribe"] = func(call *driver.Call) (driver.Result, error) { return nil, client.Unsubscribe(call.Topic) }
	return withLifecycle(client, calls)
}
