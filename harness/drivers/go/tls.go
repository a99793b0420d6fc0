package main

import (
	"strings"
	"sync"

	rmq "github.com/apache/rocketmq-clients/golang/v5"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
)

var tlsByAddress sync.Map

func setTLS(proxies string, enabled bool) {
	for _, address := range strings.Split(proxies, ";") {
		tlsByAddress.Store(address, enabled)
	}
}

// The client's TLS switch is global and on, and it drops the dial options of a single client. So its exported
// connection factory is wrapped, to turn TLS off for every address but those that a start with TLS named.
func chooseTLSByAddress() {
	connect := rmq.NewRpcClient
	plaintext := rmq.WithRpcClientConnOption(rmq.WithDialOptions(grpc.WithTransportCredentials(insecure.NewCredentials())))
	rmq.NewRpcClient = func(target string, options ...rmq.RpcClientOption) (rmq.RpcClient, error) {
		for _, address := range strings.FieldsFunc(target, func(mark rune) bool { return strings.ContainsRune("/,;", mark) }) {
			if enabled, _ := tlsByAddress.Load(address); enabled == true {
				return connect(target, options...)
			}
		}
		return connect(target, append(options, plaintext)...)
	}
}
