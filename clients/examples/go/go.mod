module therabot

go 1.20

require (
	google.golang.org/grpc v1.64.1
	google.golang.org/protobuf v1.34.2
)
