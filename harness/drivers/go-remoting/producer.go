package main

import (
	"context"
	"fmt"

	"github.com/apache/rocketmq-client-go/v2"
	"github.com/apache/rocketmq-client-go/v2/primitive"
	"github.com/apache/rocketmq-client-go/v2/producer"

	"rmqconform/driver"
)

var (
	producerTLS     func() producer.Option
	addRequestReply = func(rocketmq.Producer, driver.Client) {}
)

func init() { build.Kinds["producer"] = buildProducer }

func buildProducer(start *driver.Call) (driver.Client, error) {
	options, err := producerOptions(start)
	if err != nil {
		return nil, err
	}
	if start.Options.Transactions {
		client, err := rocketmq.NewTransactionProducer(transactionListener{start}, options...)
		if err != nil {
			return nil, err
		}
		return withLifecycle(client, driver.Client{
			"send": func(call *driver.Call) (driver.Result, error) { return sendInTransaction(client, call) },
		})
	}
	client, err := rocketmq.NewProducer(options...)
	if err != nil {
		return nil, err
	}
	calls := driver.Client{"send": func(call *driver.Call) (driver.Result, error) { return send(client, call) }}
	addRequestReply(client, calls)
	return withLifecycle(client, calls)
}

func producerOptions(start *driver.Call) ([]producer.Option, error) {
	if err := checkStart(start, []string{"max_attempts", "transactions", "compression"}); err != nil {
		return nil, err
	}
	given := start.Options
	if given.Compression != "" && given.Compression != "zlib" {
		return nil, driver.Unsupported("this client compresses only with zlib")
	}
	options := []producer.Option{
		producer.WithNameServer(nameServers(start)),
		producer.WithGroupName(start.Group),
		producer.WithNamespace(given.Namespace),
		producer.WithCredentials(credentialsOf(given)),
		producer.WithVIPChannel(given.VIP),
		producer.WithQueueSelector(newSelector()),
	}
	if !given.DefaultIdentity {
		options = append(options, producer.WithInstanceName(instanceName(start)))
	}
	if given.Trace {
		options = append(options, producer.WithTrace(traceConfig(start)))
	}
	if given.RequestTimeout != 0 {
		options = append(options, producer.WithSendMsgTimeout(given.RequestTimeout.Duration()))
	}
	if given.MaxAttempts != 0 {
		options = append(options, producer.WithRetry(given.MaxAttempts-1))
	}
	if given.TLS {
		options = append(options, producerTLS())
	}
	return options, nil
}

func messagesOf(call *driver.Call) ([]*primitive.Message, error) {
	if call.Mode != "batch" {
		message, err := driver.MessageToSend(call, newMessage, setFields)
		return []*primitive.Message{message}, err
	}
	if call.Reuse {
		return nil, driver.Unsupported("the messages of a batch are not reused")
	}
	var messages []*primitive.Message
	for _, outgoing := range call.Messages {
		message, err := newMessage(outgoing)
		if err != nil {
			return nil, err
		}
		messages = append(messages, message)
	}
	return messages, nil
}

func send(client rocketmq.Producer, call *driver.Call) (driver.Result, error) {
	messages, err := messagesOf(call)
	if err != nil {
		return nil, err
	}
	switch call.Mode {
	case "sync", "batch":
		return sent(client.SendSync(context.Background(), messages...))
	case "oneway":
		return sent(nil, client.SendOneWay(context.Background(), messages...))
	case "async":
		onSent := func(_ context.Context, result *primitive.SendResult, err error) {
			call.Completed(func() (driver.Result, error) { return sent(result, err) })
		}
		if err := client.SendAsync(context.Background(), onSent, messages...); err != nil {
			return nil, err
		}
		return nil, driver.ErrAnsweredLater
	default:
		return nil, driver.Fault(fmt.Sprintf("a producer without transactions has no %q send", call.Mode))
	}
}

func sendInTransaction(client rocketmq.TransactionProducer, call *driver.Call) (driver.Result, error) {
	if call.Mode != "transaction" {
		return nil, driver.Unsupported("a transaction producer has no other send")
	}
	messages, err := messagesOf(call)
	if err != nil {
		return nil, err
	}
	result, err := client.SendMessageInTransaction(context.Background(), messages[0])
	if result == nil {
		return sent(nil, err)
	}
	return sent(result.SendResult, err)
}

type transactionListener struct{ start *driver.Call }

func (listener transactionListener) ExecuteLocalTransaction(*primitive.Message) primitive.LocalTransactionState {
	return transactionState(listener.start.Ask("execute"))
}

func (listener transactionListener) CheckLocalTransaction(half *primitive.MessageExt) primitive.LocalTransactionState {
	return transactionState(listener.start.Ask("check", half))
}

func transactionState(answer driver.Answer) primitive.LocalTransactionState {
	switch answer.Outcome {
	case "commit":
		return primitive.CommitMessageState
	case "rollback":
		return primitive.RollbackMessageState
	default:
		// The state for "unknown" follows these two. Its name is spelled differently from one build to the next.
		return primitive.RollbackMessageState + 1
	}
}
