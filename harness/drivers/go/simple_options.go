//go:build simple_prefix

package main

import rmq "github.com/apache/rocketmq-clients/golang/v5"

var withAwait, withSubscriptions = rmq.WithSimpleAwaitDuration, rmq.WithSimpleSubscriptionExpressions
