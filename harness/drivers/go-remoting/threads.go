//go:build threads

package main

import (
	"github.com/apache/rocketmq-client-go/v2/consumer"
)

func init() {
	pushOptions = append(pushOptions, "threads")
	withThreads = consumer.WithConsumeGoroutineNums
}
