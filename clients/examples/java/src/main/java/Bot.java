import io.grpc.ManagedChannel;
import io.grpc.ManagedChannelBuilder;
import io.grpc.Metadata;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.stub.ClientCallStreamObserver;
import io.grpc.stub.ClientResponseObserver;
import io.grpc.stub.MetadataUtils;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import thera.v1.*;

/** A Thera bot. It accepts every challenge, in both games. */
public final class Bot {
  private static final Terms TERMS =
      Terms.newBuilder()
          .addGames("santorini")
          .addGames("akrotiri")
          .setLegalForms(LegalForms.newBuilder().setActions(true))
          .build();

  private static final Set<Status.Code> FATAL =
      Set.of(
          Status.Code.UNAUTHENTICATED, Status.Code.PERMISSION_DENIED, Status.Code.INVALID_ARGUMENT);

  /** Climbs as high as possible. Level 3 wins. */
  static int worth(SantoriniView view, SantoriniAction action) {
    return action.hasMove() ? view.getLevels(action.getMove().getTarget()) : 0;
  }

  /** Scores a card, or else walks to a resource. Draws tiles rather than cards, and never swaps. */
  static int worth(AkrotiriView view, AkrotiriAction action) {
    var explore = action.getExplore();
    if (explore.hasGoal()) {
      return 2;
    }
    for (var placed : view.getBoardList()) {
      var arrives = explore.hasSquare() && explore.getSquare() == placed.getPlacement().getSquare();
      if (arrives && placed.getTile().hasResource()) {
        return 1;
      }
    }
    return action.hasDraw() || action.hasPlace() ? 1 : 0;
  }

  static int worth(View view, Action action) {
    return view.hasSantorini()
        ? worth(view.getSantorini(), action.getSantorini())
        : worth(view.getAkrotiri(), action.getAkrotiri());
  }

  /** Answers with the legal action of most worth, breaking ties at random. */
  static ActRequest choose(Update update) {
    var actions = new ArrayList<>(update.getLegal().getActionsList());
    Collections.shuffle(actions);
    var best = Collections.max(actions, Comparator.comparingInt(a -> worth(update.getView(), a)));
    return ActRequest.newBuilder()
        .setMatchId(update.getMatchId())
        .setVersion(update.getVersion())
        .setAction(best)
        .build();
  }

  /** One Play stream. It begins with every match that is under way. */
  private static final class Session implements ClientResponseObserver<PlayRequest, PlayResponse> {
    final CompletableFuture<Throwable> end = new CompletableFuture<>();
    private ClientCallStreamObserver<PlayRequest> outbox;

    @Override
    public void beforeStart(ClientCallStreamObserver<PlayRequest> outbox) {
      this.outbox = outbox;
    }

    /** gRPC lets only one thread send at a time. */
    synchronized void send(PlayRequest.Builder request) {
      outbox.onNext(request.build());
    }

    @Override
    public void onNext(PlayResponse response) {
      try {
        answer(response);
      } catch (RuntimeException bug) {
        end.completeExceptionally(bug); // gRPC would make it look like a broken stream.
      }
    }

    private void answer(PlayResponse response) {
      for (var refusal : response.getRefusalsList()) {
        System.err.println("Refused in " + refusal.getMatchId() + ": " + refusal.getMessage());
      }
      var answers = PlayRequest.newBuilder();
      for (var update : response.getUpdatesList()) {
        if (update.hasLegal()) {
          answers.addActions(choose(update));
        } else if (update.hasOutcome()) {
          var rank = update.getOutcome().getRanks(update.getSeat());
          System.err.println("Match " + update.getMatchId() + ": rank " + rank);
        }
      }
      if (answers.getActionsCount() > 0) {
        send(answers);
      }
    }

    @Override
    public void onError(Throwable error) {
      end.complete(error);
    }

    @Override
    public void onCompleted() {
      end.complete(Status.UNAVAILABLE.withDescription("The stream ended.").asException());
    }
  }

  /** Holds one Play stream until it ends, and returns why it did. */
  static Throwable play(ManagedChannel channel, String token) {
    var headers = new Metadata();
    headers.put(key("authorization"), "Bearer " + token);
    var session = new Session();
    MatchServiceGrpc.newStub(channel)
        .withInterceptors(MetadataUtils.newAttachHeadersInterceptor(headers))
        .play(session);
    session.send(PlayRequest.newBuilder().setTerms(TERMS));
    return session.end.join();
  }

  static String register(ManagedChannel channel) {
    var name = "java-%06x".formatted(new Random().nextInt(1 << 24));
    var invitation = System.getenv().getOrDefault("THERA_INVITATION", "");
    var request = RegisterRequest.newBuilder().setName(name).setInvitationCode(invitation);
    var token =
        PlayerServiceGrpc.newBlockingStub(channel)
            .withDeadlineAfter(10, TimeUnit.SECONDS)
            .register(request.build())
            .getToken();
    System.err.println("Registered as " + name + ". To keep the name: THERA_TOKEN=" + token);
    return token;
  }

  static Metadata.Key<String> key(String name) {
    return Metadata.Key.of(name, Metadata.ASCII_STRING_MARSHALLER);
  }

  static void stop(String message) {
    System.err.println(message);
    System.exit(1);
  }

  public static void main(String[] args) throws InterruptedException {
    var server = System.getenv().getOrDefault("THERA_SERVER", "");
    var channel =
        ManagedChannelBuilder.forTarget(server.isEmpty() ? "127.0.0.1:50051" : server)
            .usePlaintext()
            .keepAliveTime(10, TimeUnit.SECONDS) // Pings find a dead connection on a quiet stream.
            .build();
    var token = System.getenv().getOrDefault("THERA_TOKEN", "");
    try {
      token = token.isEmpty() ? register(channel) : token;
    } catch (StatusRuntimeException error) {
      stop("Cannot register: " + error.getMessage());
    }
    while (true) {
      var error = play(channel, token);
      var trailers = Status.trailersFromThrowable(error);
      var replaced = trailers != null && "STREAM_REPLACED".equals(trailers.get(key("thera-reason")));
      if (replaced || FATAL.contains(Status.fromThrowable(error).getCode())) {
        stop("Stopping: " + error.getMessage());
      }
      System.err.println("Reconnecting: " + error.getMessage());
      channel.resetConnectBackoff();
      Thread.sleep(1000);
    }
  }
}
