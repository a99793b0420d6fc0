package main

import (
	"strings"

	"github.com/apache/rocketmq-client-go/v2/primitive"

	"rmqconform/driver"
)

var (
	messageFields = []string{
		"topic", "body_base64", "tag", "keys", "properties", "flag", "message_group", "delay_level", "queue",
	}
	setDeliveryTime func(message *primitive.Message, millis int64)
)

func newMessage(outgoing driver.Outgoing) (*primitive.Message, error) {
	if err := outgoing.Only(messageFields); err != nil {
		return nil, err
	}
	message := primitive.NewMessage(outgoing.Topic, outgoing.Body)
	return message, setFields(message, outgoing)
}

func setFields(message *primitive.Message, outgoing driver.Outgoing) error {
	if outgoing.Topic != "" {
		message.Topic = outgoing.Topic
	}
	if outgoing.Body != nil {
		message.Body = outgoing.Body
	}
	if outgoing.Flag != nil {
		message.Flag = *outgoing.Flag
	}
	for name, value := range outgoing.Properties {
		message.WithProperty(name, value)
	}
	if outgoing.Tag != nil {
		message.WithTag(*outgoing.Tag)
	}
	if outgoing.Keys != nil {
		message.WithKeys(outgoing.Keys)
	}
	if outgoing.MessageGroup != nil {
		message.WithShardingKey(*outgoing.MessageGroup)
	}
	if outgoing.DelayLevel != nil {
		message.WithDelayTimeLevel(*outgoing.DelayLevel)
	}
	if outgoing.DeliverAt != nil {
		setDeliveryTime(message, *outgoing.DeliverAt)
	}
	if queue := outgoing.Queue; queue != nil {
		message.Queue = &primitive.MessageQueue{Topic: message.Topic, BrokerName: queue.Broker, QueueId: queue.Queue}
	}
	return nil
}

// contentOf takes a consumed message or a reply.
func contentOf(object any) *primitive.Message {
	if stored, isStored := object.(*primitive.MessageExt); isStored {
		return &stored.Message
	}
	return object.(*primitive.Message)
}

func edit(object any, changes driver.Outgoing) {
	content := contentOf(object)
	copy(content.Body, changes.Body)
	_ = setFields(content, changes)
}

var statusNames = map[primitive.SendStatus]string{
	primitive.SendOK:                "SEND_OK",
	primitive.SendFlushDiskTimeout:  "FLUSH_DISK_TIMEOUT",
	primitive.SendFlushSlaveTimeout: "FLUSH_SLAVE_TIMEOUT",
	primitive.SendSlaveNotAvailable: "SLAVE_NOT_AVAILABLE",
	primitive.SendUnknownError:      "SendUnknownError",
}

func sent(result *primitive.SendResult, err error) (driver.Result, error) {
	receipts := []driver.Receipt{}
	if result != nil {
		receipts = append(receipts, driver.Receipt{
			Queue:           describeQueue(result.MessageQueue),
			Status:          statusNames[result.Status],
			MessageID:       result.MsgID,
			OffsetMessageID: result.OffsetMsgID,
			QueueOffset:     result.QueueOffset,
			TransactionID:   result.TransactionID,
		})
	}
	return driver.Result{"receipts": receipts}, err
}

func describeQueue(queue *primitive.MessageQueue) *driver.Queue {
	if queue == nil {
		return nil
	}
	return &driver.Queue{Topic: queue.Topic, Broker: queue.BrokerName, Queue: queue.QueueId}
}

func describe(object any) driver.Received {
	content := contentOf(object)
	message := driver.Received{Topic: content.Topic, Body: content.Body}
	message.Tag = content.GetTags()
	message.Keys = strings.FieldsFunc(content.GetKeys(), func(mark rune) bool { return mark == ' ' })
	message.Properties = content.GetProperties()
	message.Flag = &content.Flag
	message.MessageGroup = content.GetShardingKey()
	if content.Queue != nil {
		message.Broker, message.Queue = content.Queue.BrokerName, &content.Queue.QueueId
	}
	stored, isStored := object.(*primitive.MessageExt)
	if !isStored {
		return message
	}
	message.MessageID = stored.MsgId
	message.OffsetMessageID = stored.OffsetMsgId
	message.Attempt = stored.ReconsumeTimes + 1
	message.Born = stored.BornTimestamp
	message.QueueOffset = &stored.QueueOffset
	return message
}
