// A Thera bot. It accepts every challenge, in both games.
package main

import (
	"context"
	"fmt"
	"log"
	"math/rand"
	"os"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	pb "therabot/thera/v1"
)

var terms = &pb.Terms{
	Games:      []string{"santorini", "akrotiri"},
	LegalForms: &pb.LegalForms{Actions: true},
}

var random = rand.New(rand.NewSource(time.Now().UnixNano()))

// santoriniWorth climbs as high as possible. Level 3 wins.
func santoriniWorth(view *pb.SantoriniView, action *pb.SantoriniAction) int32 {
	if move := action.GetMove(); move != nil {
		return view.Levels[move.Target]
	}
	return 0
}

// akrotiriWorth scores a card, or else walks to a resource. It draws tiles rather than cards, and
// never swaps.
func akrotiriWorth(view *pb.AkrotiriView, action *pb.AkrotiriAction) int32 {
	switch kind := action.Kind.(type) {
	case *pb.AkrotiriAction_Draw, *pb.AkrotiriAction_Place:
		return 1
	case *pb.AkrotiriAction_Explore:
		if kind.Explore.Goal != nil {
			return 2
		}
		for _, placed := range view.Board {
			arrives := kind.Explore.Square != nil && *kind.Explore.Square == placed.Placement.Square
			if arrives && placed.Tile.GetResource() != pb.AkrotiriResource_AKROTIRI_RESOURCE_UNSPECIFIED {
				return 1
			}
		}
	}
	return 0
}

func worth(view *pb.View, action *pb.Action) int32 {
	if santorini := view.GetSantorini(); santorini != nil {
		return santoriniWorth(santorini, action.GetSantorini())
	}
	return akrotiriWorth(view.GetAkrotiri(), action.GetAkrotiri())
}

// choose answers with the legal action of most worth, breaking ties at random.
func choose(update *pb.Update) *pb.ActRequest {
	best, most := 0, -1.0
	for i, action := range update.Legal.Actions {
		if value := float64(worth(update.View, action)) + random.Float64(); value > most {
			best, most = i, value
		}
	}
	return &pb.ActRequest{
		MatchId: update.MatchId,
		Version: update.Version,
		Form:    &pb.ActRequest_ActionId{ActionId: update.Legal.Ids[best]},
	}
}

// play holds one Play stream until it ends, and returns the server's reason, if it gave one. The
// stream begins with every match that is under way.
func play(conn *grpc.ClientConn, token string) (reason string, err error) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	ctx = metadata.AppendToOutgoingContext(ctx, "authorization", "Bearer "+token)
	stream, err := pb.NewMatchServiceClient(conn).Play(ctx)
	if err != nil {
		return "", err
	}
	// When a Send fails, the next Recv says why.
	_ = stream.Send(&pb.PlayRequest{Terms: terms})
	for {
		response, err := stream.Recv()
		if err != nil {
			if reasons := stream.Trailer().Get("thera-reason"); len(reasons) > 0 {
				reason = reasons[0]
			}
			return reason, err
		}
		for _, refusal := range response.Refusals {
			log.Printf("Refused in %s: %s", refusal.MatchId, refusal.Message)
		}
		var actions []*pb.ActRequest
		for _, update := range response.Updates {
			if update.Legal != nil {
				actions = append(actions, choose(update))
			} else if update.Outcome != nil {
				log.Printf("Match %s: rank %d", update.MatchId, update.Outcome.Ranks[update.GetSeat()])
			}
		}
		if len(actions) > 0 {
			_ = stream.Send(&pb.PlayRequest{Actions: actions})
		}
	}
}

func register(conn *grpc.ClientConn) string {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	name := fmt.Sprintf("go-%06x", random.Intn(1<<24))
	request := &pb.RegisterRequest{Name: name, InvitationCode: os.Getenv("THERA_INVITATION")}
	response, err := pb.NewPlayerServiceClient(conn).Register(ctx, request)
	if err != nil {
		log.Fatalf("Cannot register: %s", status.Convert(err).Message())
	}
	log.Printf("Registered as %s. To keep the name: THERA_TOKEN=%s", name, response.Token)
	return response.Token
}

func main() {
	log.SetFlags(0)
	server := os.Getenv("THERA_SERVER")
	if server == "" {
		server = "127.0.0.1:50051"
	}
	// Pings find a dead connection while the stream is quiet.
	pings := grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: 10 * time.Second})
	// Debian's gRPC has no NewClient yet. Dial and WithInsecure work in every 1.x.
	conn, err := grpc.Dial(server, grpc.WithInsecure(), pings)
	if err != nil {
		log.Fatal(err)
	}
	token := os.Getenv("THERA_TOKEN")
	if token == "" {
		token = register(conn)
	}
	for {
		reason, err := play(conn, token)
		code, message := status.Code(err), status.Convert(err).Message()
		if reason == "STREAM_REPLACED" || code == codes.Unauthenticated ||
			code == codes.PermissionDenied || code == codes.InvalidArgument {
			log.Fatalf("Stopping: %s", message)
		}
		log.Printf("Reconnecting: %s", message)
		conn.ResetConnectBackoff()
		time.Sleep(time.Second)
	}
}
