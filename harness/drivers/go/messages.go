package main

import (
	"maps"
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
	message := &rmq.Message{}
	return message, setFields(message, outgoing)
}

func setFields(message *rmq.Message, outgoing driver.Outgoing) error {
	if outgoing.Topic != "" {
		message.Topic = outgoing.Topic
	}
	if outgoing.Body != nil {
		message.Body = outgoing.Body
	}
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
			return err
		}
	}
	return nil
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

// A view has no setter for its body, so that changes only in place.
func edit(object any, changes driver.Outgoing) {
	view := object.(*rmq.MessageView)
	copy(view.GetBody(), changes.Body)
	if changes.Tag != nil {
		view.SetTag(*changes.Tag)
	}
	if changes.Keys != nil {
		view.SetKeys(changes.Keys...)
	}
	if properties := view.GetProperties(); properties != nil {
		maps.Copy(properties, changes.Properties)
	}
}

func describe(object any) driver.Received {
	view := object.(*rmq.MessageView)
	message := driver.Received{Topic: view.GetTopic(), Body: view.GetBody()}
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
