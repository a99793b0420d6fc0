//go:build poll

package main

import (
	"context"
	"sync"

	"github.com/apache/rocketmq-client-go/v2"
	"github.com/apache/rocketmq-client-go/v2/consumer"
	"github.com/apache/rocketmq-client-go/v2/primitive"

	"rmqconform/driver"
)

func init() { build.Kinds["pull"] = buildPull }

// There is no seek: SeekOffset applies only to queues that were assigned by hand, and this consumer subscribes.
func buildPull(start *driver.Call) (driver.Client, error) {
	options, err := consumerOptions(start)
	if err != nil {
		return nil, err
	}
	if start.Options.BatchSize != 0 {
		options = append(options, consumer.WithPullBatchSize(int32(start.Options.BatchSize)))
	}
	client, err := rocketmq.NewPullConsumer(options...)
	if err != nil {
		return nil, err
	}
	puller := &puller{client: client}
	calls := driver.Client{"receive": puller.receive, "commit": puller.commit}
	if routes, hasRoutes := client.(routeSource); hasRoutes {
		calls["queues"] = func(call *driver.Call) (driver.Result, error) {
			queues, err := routes.GetTopicRouteInfo(call.Topic)
			return driver.Result{"queues": driver.Each(queues, describeQueue)}, err
		}
	}
	return withConsumerCalls(start, client, client.Subscribe, calls)
}

type routeSource interface {
	GetTopicRouteInfo(topic string) ([]*primitive.MessageQueue, error)
}

// The client commits what it is handed back, so each poll is kept until the next commit.
type puller struct {
	client      rocketmq.PullConsumer
	lock        sync.Mutex
	uncommitted []*consumer.ConsumeRequest
}

func (puller *puller) receive(call *driver.Call) (driver.Result, error) {
	polled, err := puller.client.Poll(context.Background(), call.Timeout.Duration())
	// This is the client's documented way to say that a poll was empty.
	if consumer.IsNoNewMsgError(err) {
		return driver.Messages(call, []*primitive.MessageExt{}, nil)
	}
	if err != nil {
		return nil, err
	}
	puller.lock.Lock()
	defer puller.lock.Unlock()
	puller.uncommitted = append(puller.uncommitted, polled)
	return driver.Messages(call, polled.GetMsgList(), nil)
}

func (puller *puller) commit(*driver.Call) (driver.Result, error) {
	puller.lock.Lock()
	polls := puller.uncommitted
	puller.uncommitted = nil
	puller.lock.Unlock()
	for _, polled := range polls {
		puller.client.ACK(context.Background(), polled, consumer.ConsumeSuccess)
	}
	// The client persists every topic, whichever is named.
	return nil, puller.client.PersistOffset(context.Background(), "")
}
