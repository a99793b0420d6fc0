//go:build request_reply

package main

import (
	"context"

	"github.com/apache/rocketmq-client-go/v2"
	"github.com/apache/rocketmq-client-go/v2/consumer"
	"github.com/apache/rocketmq-client-go/v2/primitive"

	"rmqconform/driver"
)

func init() {
	build.Capabilities = append(build.Capabilities, "request_reply")
	addRequestReply = func(client rocketmq.Producer, calls driver.Client) {
		calls["request"] = func(call *driver.Call) (driver.Result, error) { return request(client, call) }
		calls["reply"] = func(call *driver.Call) (driver.Result, error) { return nil, reply(client, call) }
	}
}

func request(client rocketmq.Producer, call *driver.Call) (driver.Result, error) {
	message, err := newMessage(call.Message)
	if err != nil {
		return nil, err
	}
	response, err := client.Request(context.Background(), call.Timeout.Duration(), message)
	var replies []*primitive.Message
	if response != nil {
		replies = append(replies, response)
	}
	return driver.Messages(call, replies, err)
}

func reply(client rocketmq.Producer, call *driver.Call) error {
	question, err := driver.Referenced[*primitive.MessageExt](call)
	if err != nil {
		return err
	}
	message, err := consumer.CreateReplyMessage(question, call.Body)
	if err != nil {
		return err
	}
	_, err = client.SendSync(context.Background(), message)
	return err
}
