//go:build push && parallel_groups

package main

import rmq "github.com/apache/rocketmq-clients/golang/v5"

func init() {
	build.Capabilities = append(build.Capabilities, "parallel_groups")
	inParallelGroups = rmq.WithPushEnableFifoConsumeAccelerator(true)
}
