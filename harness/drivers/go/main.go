// The driver of the Go gRPC client. A file with a build tag adds an API that only some builds have.
package main

import (
	"errors"
	"time"

	rmq "github.com/apache/rocketmq-clients/golang/v5"
	"github.com/apache/rocketmq-clients/golang/v5/credentials"

	"rmqconform/driver"
)

var build = driver.Driver{
	Name:  "go",
	Kinds: map[string]func(*driver.Call) (driver.Client, error){},
	Capabilities: []string{
		"grpc", "send_async", "transaction", "delay_time", "sql_filter", "tls", "namespace", "credentials",
	},
	ErrorCode: func(err error) (int, bool) {
		var status *rmq.ErrRpcStatus
		if !errors.As(err, &status) {
			return 0, false
		}
		return int(status.Code), true
	},
	Describe: describe,
	Edit:     edit,
}

func main() {
	chooseTLSByAddress()
	build.Serve()
}

// configure reads the options that all kinds have, and refuses any other that is not among the kind's own.
func configure(start *driver.Call, ownOptions ...string) (*rmq.Config, error) {
	options := start.Options
	common := []string{"request_timeout_ms", "tls", "namespace", "access_key", "secret_key", "session_token"}
	if err := options.Only(common, ownOptions); err != nil {
		return nil, err
	}
	if start.Proxy == "" {
		return nil, driver.Fault("start names no proxy")
	}
	setTLS(start.Proxy, options.TLS)
	return &rmq.Config{
		Endpoint:      start.Proxy,
		NameSpace:     options.Namespace,
		ConsumerGroup: start.Group,
		// The client's examples pass empty credentials for none, and older builds crash on nil.
		Credentials: &credentials.SessionCredentials{
			AccessKey: options.AccessKey, AccessSecret: options.SecretKey, SecurityToken: options.SessionToken,
		},
	}, nil
}

type lifecycle interface {
	Start() error
	GracefulStop() error
}

// withLifecycle adds start and close to the calls of a client of any kind.
func withLifecycle(start *driver.Call, client lifecycle, calls driver.Client) (driver.Client, error) {
	timed, hasTimeout := client.(interface{ SetRequestTimeout(time.Duration) })
	if hasTimeout && start.Options.RequestTimeout != 0 {
		timed.SetRequestTimeout(start.Options.RequestTimeout.Duration())
	}
	calls["close"] = func(*driver.Call) (driver.Result, error) { return nil, client.GracefulStop() }
	calls["start"] = func(*driver.Call) (driver.Result, error) { return nil, client.Start() }
	return calls, nil
}
