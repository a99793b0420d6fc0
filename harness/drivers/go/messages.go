package main

import (
	"time"

	rmq "github.com/apache/rocketmq-clients/golang/v5"

	"rmqconform/driver"
)

var (
	messageFields = []string{"topic", "body_base64", "tag", "keys", "properties", "message_group", "deliver_at_ms"}
	// optionalSetters fill in the fields that only some builds have.
	optionalSetters []func(driver.Outgoing, *rmq.Message) error
	recallHandleOf  = func(*rmq.SendReceipt) string { return "" }
	liteTopicOf     = func(*rmq.MessageView) string { return "" }
)

func newMessage(outgoing driver.Outgoing) (*rmq.Message, error) {
	if err := outgoing.Only(messageFields); err != nil {
		return nil, err
	}
	message := &rmq.Message{Topic: outgoing.Topic, Body: outgoing.Body}
	if outgoing.Tag != nil {
		message.SetTag(*outgoing.Tag)
	}
	if outgoing.Keys != nil {
		message.SetKeys(outgoing.Keys...)
	}
	for name, value := range outgoing.Properties {
		message.AddProperty(name, value)
	}
	if outgoing.MessageGroup != nil {
		message.SetMessageGroup(*outgoing.MessageGroup)
	}
	if outgoing.DeliverAt != nil {
		message.SetDelayTimestamp(time.UnixMilli(*outgoing.DeliverAt))
	}
	for _, set := range optionalSetters {
		if err := set(outgoing, message); err != nil {
			return nil, err
		}
	}
	return message, nil
}

func sent(receipts []*rmq.SendReceipt, err error) (driver.Result, error) {
	return driver.Result{"receipts": driver.Each(receipts, func(receipt *rmq.SendReceipt) driver.Receipt {
		return driver.Receipt{
			Status:        "SEND_OK",
			MessageID:     receipt.MessageID,
			QueueOffset:   receipt.Offset,
			TransactionID: receipt.TransactionId,
			RecallHandle:  recallHandleOf(receipt),
		}
	})}, err
}

func describe(view *rmq.MessageView) driver.Received {
	message := driver.Remember(view, view.GetTopic(), view.GetBody())
	message.MessageID = view.GetMessageId()
	message.Keys = view.GetKeys()
	message.Properties = view.GetProperties()
	message.LiteTopic = liteTopicOf(view)
	message.Attempt = view.GetDeliveryAttempt()
	offset := view.GetOffset()
	message.QueueOffset = &offset
	if tag := view.GetTag(); tag != nil {
		message.Tag = *tag
	}
	if group := view.GetMessageGroup(); group != nil {
		message.MessageGroup = *group
	}
	if deliverAt := view.GetDeliveryTimestamp(); deliverAt != nil {
		message.DeliverAt = deliverAt.UnixMilli()
	}
	if born := view.GetBornTimestamp(); born != nil {
		message.Born = born.UnixMilli()
	}
	return message
}
