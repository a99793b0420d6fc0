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
	message.Flag = outgoing.Flag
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
		message.Queue = &primitive.MessageQueue{Topic: outgoing.Topic, BrokerName: queue.Broker, QueueId: queue.Queue}
	}
	return message, nil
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

// describeContent covers what a reply and a consumed message have in common. A ref will name the owner.
func describeContent(owner any, content *primitive.Message) driver.Received {
	message := driver.Remember(owner, content.Topic, content.Body)
	message.Tag = content.GetTags()
	message.Keys = strings.FieldsFunc(content.GetKeys(), func(mark rune) bool { return mark == ' ' })
	message.Properties = content.GetProperties()
	message.Flag = &content.Flag
	message.MessageGroup = content.GetShardingKey()
	if content.Queue != nil {
		message.Broker, message.Queue = content.Queue.BrokerName, &content.Queue.QueueId
	}
	return message
}

func describe(stored *primitive.MessageExt) driver.Received {
	message := describeContent(stored, &stored.Message)
	message.MessageID = stored.MsgId
	message.OffsetMessageID = stored.OffsetMsgId
	message.Attempt = stored.ReconsumeTimes + 1
	message.Born = stored.BornTimestamp
	message.QueueOffset = &stored.QueueOffset
	return message
}
