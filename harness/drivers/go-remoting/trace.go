package main

import (
	"sync/atomic"

	"github.com/apache/rocketmq-client-go/v2/primitive"

	"rmqconform/driver"
)

var traceNameServer atomic.Value

// A process has one trace client, which keeps its first NameServer. Traces for another would be lost or misdirected.
func checkTrace(start *driver.Call) error {
	if !start.Options.Trace {
		return nil
	}
	traceNameServer.CompareAndSwap(nil, start.NameServer)
	if traceNameServer.Load() != start.NameServer {
		return driver.Fault("this client traces to one NameServer in each process, so the scenario needs its own process")
	}
	return nil
}

func traceConfig(start *driver.Call) *primitive.TraceConfig {
	return &primitive.TraceConfig{
		Access:       primitive.Local,
		GroupName:    start.Group,
		NamesrvAddrs: nameServers(start),
		Credentials:  credentialsOf(start.Options),
	}
}
