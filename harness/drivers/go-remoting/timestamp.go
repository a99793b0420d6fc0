//go:build timestamp

package main

import (
	"github.com/apache/rocketmq-client-go/v2/consumer"
)

func init() { withTimestamp = consumer.WithConsumeTimestamp }
