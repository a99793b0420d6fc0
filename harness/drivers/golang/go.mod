module rmqconform/driver

go 1.22
