//go:build tls

package main

import (
	"reflect"

	"github.com/apache/rocketmq-client-go/v2/consumer"
	"github.com/apache/rocketmq-client-go/v2/producer"
)

func init() {
	build.Capabilities = append(build.Capabilities, "tls")
	commonOptions = append(commonOptions, "tls")
	producerTLS = func() producer.Option { return forOneClient(producer.WithTls(true)) }
	consumerTLS = func() consumer.Option { return forOneClient(consumer.WithTls(true)) }
}

// WithTls writes through a pointer that every client in the process shares, so the client first gets its own copy.
// The types are internal to the client, hence the reflection.
func forOneClient[Options any](option func(*Options)) func(*Options) {
	return func(options *Options) {
		shared := reflect.ValueOf(options).Elem().FieldByName("RemotingClientConfig")
		own := reflect.New(shared.Type().Elem())
		own.Elem().Set(shared.Elem())
		shared.Set(own)
		option(options)
	}
}
