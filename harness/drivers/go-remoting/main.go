// The driver of the Go remoting client. A file with a build tag adds an API that only some builds have.
package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/apache/rocketmq-client-go/v2/primitive"

	"rmqconform/driver"
)

var build = driver.Driver{
	Name:  "go-remoting",
	Kinds: map[string]func(*driver.Call) (driver.Client, error){},
	Capabilities: []string{
		"remoting", "send_async", "send_oneway", "send_batch", "transaction", "delay_level", "orderly", "broadcast",
		"batch_listener", "partial_batch", "suspend", "sql_filter", "namespace", "credentials", "vip",
		"shared_instance", "trace",
	},
	ErrorCode: func(err error) (int, bool) {
		var refusal primitive.MQBrokerErr
		found := errors.As(err, &refusal)
		return int(refusal.ResponseCode), found
	},
	Describe: describe,
	Edit:     edit,
}

var commonOptions = []string{
	"request_timeout_ms", "namespace", "access_key", "secret_key", "session_token", "vip", "shared_instance",
	"trace",
}

func main() { build.Serve() }

// checkStart refuses an option that is neither common nor among the kind's own.
func checkStart(start *driver.Call, ownOptions []string) error {
	if start.NameServer == "" {
		return driver.Fault("start names no nameserver")
	}
	if err := start.Options.Only(commonOptions, ownOptions); err != nil {
		return err
	}
	return checkTrace(start)
}

func nameServers(start *driver.Call) []string { return strings.Split(start.NameServer, ";") }

// Clients with one instance name share their connections and routes. No two scenarios have the same NameServer.
func instanceName(start *driver.Call) string {
	if start.Options.SharedInstance {
		return fmt.Sprint(os.Getpid(), "-", start.NameServer)
	}
	return fmt.Sprint(os.Getpid(), "-", start.Client)
}

func credentialsOf(options driver.Options) primitive.Credentials {
	return primitive.Credentials{
		AccessKey: options.AccessKey, SecretKey: options.SecretKey, SecurityToken: options.SessionToken,
	}
}

type lifecycle interface {
	Start() error
	Shutdown() error
}

// withLifecycle adds start and close to the calls of a client of any kind.
func withLifecycle(client lifecycle, calls driver.Client) (driver.Client, error) {
	calls["close"] = func(*driver.Call) (driver.Result, error) { return nil, client.Shutdown() }
	calls["start"] = func(*driver.Call) (driver.Result, error) { return nil, client.Start() }
	return calls, nil
}
