module rmqconform/go-remoting

go 1.22

// The build adds the client under test.
require rmqconform/driver v0.0.0

replace rmqconform/driver => ../golang
