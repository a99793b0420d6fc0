//go:build cache_limits

package main

import (
	"github.com/apache/rocketmq-client-go/v2/consumer"
)

// A rebalance overwrites the limits for a queue with a share of those for the topic.
func init() {
	build.Capabilities = append(build.Capabilities, "cache_limits")
	pushOptions = append(pushOptions, "cache_messages", "cache_mib")
	withCacheMessages = consumer.WithPullThresholdForTopic
	withCacheMiB = consumer.WithPullThresholdSizeForTopic
}
