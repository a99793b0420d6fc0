package main

import (
	"context"
	"fmt"

	rmq "github.com/apache/rocketmq-clients/golang/v5"

	"rmqconform/driver"
)

var addRecall = func(rmq.Producer, driver.Client) {}

func init() { build.Kinds["producer"] = buildProducer }

func buildProducer(start *driver.Call) (driver.Client, error) {
	config, err := configure(start, "max_attempts", "transactions")
	if err != nil {
		return nil, err
	}
	options := []rmq.ProducerOption{rmq.WithTopics(start.Topics...)}
	if start.Options.MaxAttempts != 0 {
		options = append(options, rmq.WithMaxAttempts(int32(start.Options.MaxAttempts)))
	}
	if start.Options.Transactions {
		resolutions := map[string]rmq.TransactionResolution{
			"commit": rmq.COMMIT, "rollback": rmq.ROLLBACK, "unknown": rmq.UNKNOWN,
		}
		options = append(options, rmq.WithTransactionChecker(&rmq.TransactionChecker{
			Check: func(view *rmq.MessageView) rmq.TransactionResolution {
				return resolutions[start.Ask("check", view).Outcome]
			},
		}))
	}
	producer, err := rmq.NewProducer(config, options...)
	if err != nil {
		return nil, err
	}
	calls := driver.Client{"send": func(call *driver.Call) (driver.Result, error) { return send(producer, call) }}
	addRecall(producer, calls)
	return withLifecycle(start, producer, calls)
}

func send(producer rmq.Producer, call *driver.Call) (driver.Result, error) {
	if call.Mode != "sync" && call.Mode != "async" && call.Mode != "transaction" {
		return nil, driver.Unsupported(fmt.Sprintf("this client has no %q send", call.Mode))
	}
	message, err := driver.MessageToSend(call, newMessage, setFields)
	if err != nil {
		return nil, err
	}
	switch call.Mode {
	case "async":
		producer.SendAsync(context.Background(), message, func(_ context.Context, receipts []*rmq.SendReceipt, err error) {
			call.Completed(func() (driver.Result, error) { return sent(receipts, err) })
		})
		return nil, driver.ErrAnsweredLater
	case "transaction":
		return sendInTransaction(producer, message, call)
	default:
		return sent(producer.Send(context.Background(), message))
	}
}

func sendInTransaction(producer rmq.Producer, message *rmq.Message, call *driver.Call) (driver.Result, error) {
	transaction := producer.BeginTransaction()
	receipts, err := producer.SendWithTransaction(context.Background(), message, transaction)
	if err != nil {
		return nil, err
	}
	switch call.Ask("execute").Outcome {
	case "commit":
		err = transaction.Commit()
	case "rollback":
		err = transaction.RollBack()
	}
	return sent(receipts, err)
}
