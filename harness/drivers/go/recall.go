//go:build recall

package main

import (
	"context"

	rmq "github.com/apache/rocketmq-clients/golang/v5"

	"rmqconform/driver"
)

func init() {
	build.Capabilities = append(build.Capabilities, "recall")
	recallHandleOf = func(receipt *rmq.SendReceipt) string { return receipt.RecallHandle }
	addRecall = func(producer rmq.Producer, calls driver.Client) {
		calls["recall"] = func(call *driver.Call) (driver.Result, error) {
			id, err := producer.Recall(context.Background(), call.Topic, call.RecallHandle)
			return driver.Result{"message_id": id}, err
		}
	}
}
