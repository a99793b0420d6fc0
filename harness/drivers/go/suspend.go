//go:build push && suspend

package main

import rmq "github.com/apache/rocketmq-clients/golang/v5"

func init() {
	build.Capabilities = append(build.Capabilities, "suspend")
	suspended = rmq.NewConsumerResultSuspend
}
