//go:build push

package main

import (
	"time"

	rmq "github.com/apache/rocketmq-clients/golang/v5"

	"rmqconform/driver"
)

// A build that cannot suspend has no nearer outcome than failure.
var suspended = func(time.Duration) rmq.ConsumerResult { return rmq.FAILURE }

// It is nil in a build that lacks the option.
var inParallelGroups rmq.PushConsumerOption

func init() {
	build.Kinds["push"] = buildPush
	build.Capabilities = append(build.Capabilities, "cache_limits")
}

func buildPush(start *driver.Call) (driver.Client, error) {
	config, err := configurePush(start)
	if err != nil {
		return nil, err
	}
	options := append(listenerOptions(start), rmq.WithPushSubscriptionExpressions(filtersByTopic(start)))
	consumer, err := rmq.NewPushConsumer(config, options...)
	if err != nil {
		return nil, err
	}
	return withLifecycle(start, consumer, subscriptionCalls(consumer))
}

func configurePush(start *driver.Call) (*rmq.Config, error) {
	if start.Options.BatchSize > 1 {
		return nil, driver.Unsupported("this client's listener takes one message at a time")
	}
	if start.Options.ParallelGroups && inParallelGroups == nil {
		return nil, driver.Unsupported("this build has no FIFO consume accelerator")
	}
	return configure(start, "threads", "batch_size", "cache_messages", "cache_mib", "parallel_groups")
}

func consumeResult(answer driver.Answer) rmq.ConsumerResult {
	switch {
	case answer.Outcome == "ok", answer.Outcome == "partial" && answer.Accept > 0:
		return rmq.SUCCESS
	case answer.Outcome == "suspend":
		return suspended(answer.Suspend.Duration())
	default:
		return rmq.FAILURE
	}
}

func listenerOptions(start *driver.Call) []rmq.PushConsumerOption {
	options := []rmq.PushConsumerOption{rmq.WithPushMessageListener(&rmq.FuncMessageListener{
		Consume: func(view *rmq.MessageView) rmq.ConsumerResult {
			return driver.Consume(start, []*rmq.MessageView{view}, consumeResult)
		},
	})}
	if start.Options.Threads != 0 {
		options = append(options, rmq.WithPushConsumptionThreadCount(int32(start.Options.Threads)))
	}
	if start.Options.CacheMessages != 0 {
		options = append(options, rmq.WithPushMaxCacheMessageCount(int32(start.Options.CacheMessages)))
	}
	if start.Options.CacheMiB != 0 {
		options = append(options, rmq.WithPushMaxCacheMessageSizeInBytes(int64(start.Options.CacheMiB)<<20))
	}
	if start.Options.ParallelGroups {
		options = append(options, inParallelGroups)
	}
	return options
}
