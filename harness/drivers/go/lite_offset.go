//go:build lite_offset

package main

import (
	"encoding/json"

	rmq "github.com/apache/rocketmq-clients/golang/v5"

	"rmqconform/driver"
)

type liteSubscriber interface {
	SubscribeLite(liteTopic string, offset ...rmq.OffsetOption) error
	UnSubscribeLite(liteTopic string) error
}

func subscribeAtOffset(consumer liteSubscriber, call *driver.Call) error {
	offset, err := offsetOption(call.Offset)
	if err != nil {
		return err
	}
	return consumer.SubscribeLite(call.LiteTopic, offset)
}

func offsetOption(text json.RawMessage) (rmq.OffsetOption, error) {
	var choice struct {
		Policy    string `json:"policy"`
		Offset    *int64 `json:"offset"`
		Tail      *int64 `json:"tail"`
		Timestamp *int64 `json:"timestamp_ms"`
	}
	if err := json.Unmarshal(text, &choice); err != nil {
		return rmq.OffsetOption{}, driver.Fault("cannot read the offset: " + err.Error())
	}
	switch {
	case choice.Policy == "min":
		return rmq.MinOffset, nil
	case choice.Policy == "max":
		return rmq.MaxOffset, nil
	case choice.Policy == "last":
		return rmq.LastOffset, nil
	case choice.Offset != nil:
		return rmq.NewOffsetOptionWithOffset(*choice.Offset)
	case choice.Tail != nil:
		return rmq.NewOffsetOptionWithTailN(*choice.Tail)
	case choice.Timestamp != nil:
		return rmq.NewOffsetOptionWithTimestamp(*choice.Timestamp)
	default:
		return rmq.OffsetOption{}, driver.Fault("unknown offset " + string(text))
	}
}
