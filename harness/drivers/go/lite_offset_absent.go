//go:build !lite_offset

package main

import "rmqconform/driver"

type liteSubscriber interface {
	SubscribeLite(liteTopic string) error
	UnSubscribeLite(liteTopic string) error
}

func subscribeAtOffset(liteSubscriber, *driver.Call) error {
	return driver.Unsupported("this build takes no offset in a lite subscription")
}
