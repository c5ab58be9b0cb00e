"""A Thera bot on bare gRPC stubs. It accepts every challenge, in both games."""

import os
import queue
import random
import re
import secrets
import sys
import time

import grpc

from thera.v1.akrotiri_pb2 import AkrotiriAction, AkrotiriView
from thera.v1.game_pb2 import Action, View
from thera.v1.match_pb2 import LegalForms, Update
from thera.v1.match_service_pb2 import ActRequest, PlayRequest, Terms
from thera.v1.match_service_pb2_grpc import MatchServiceStub
from thera.v1.player_pb2 import RegisterRequest
from thera.v1.player_pb2_grpc import PlayerServiceStub
from thera.v1.santorini_pb2 import SantoriniAction, SantoriniView

TERMS = Terms(games=["santorini", "akrotiri"], legal_forms=LegalForms(actions=True))

CHANNEL_OPTIONS = [
    # Pings find a dead connection while the stream is quiet.
    ("grpc.keepalive_time_ms", 10_000),
    ("grpc.http2.ping_timeout_ms", 20_000),
    ("grpc.http2.max_pings_without_data", 0),
    ("grpc.max_reconnect_backoff_ms", 2_000),
]

FATAL = {
    grpc.StatusCode.UNAUTHENTICATED,
    grpc.StatusCode.PERMISSION_DENIED,
    grpc.StatusCode.INVALID_ARGUMENT,
}


def santorini_worth(view: SantoriniView, action: SantoriniAction) -> int:
    """Climb as high as possible. Level 3 wins."""
    return view.levels[action.move.target] if action.HasField("move") else 0


def akrotiri_worth(view: AkrotiriView, action: AkrotiriAction) -> int:
    """Score a card, or else walk to a resource. Draw tiles rather than cards, and never swap."""
    if action.explore.HasField("goal"):
        return 2
    if action.explore.HasField("square"):
        square = action.explore.square
        return any(t.placement.square == square and t.tile.HasField("resource") for t in view.board)
    return 1 if action.WhichOneof("kind") in ("draw", "place") else 0


def worth(view: View, action: Action) -> int:
    if view.HasField("santorini"):
        return santorini_worth(view.santorini, action.santorini)
    return akrotiri_worth(view.akrotiri, action.akrotiri)


def choose(update: Update) -> ActRequest:
    """Answer with the legal action of most worth, breaking ties at random."""
    best = max(update.legal.actions, key=lambda a: worth(update.view, a) + random.random())
    return ActRequest(match_id=update.match_id, version=update.version, action=best)


def play(channel: grpc.Channel, token: str) -> None:
    """Hold one Play stream until it ends. It begins with every match that is under way."""
    outbox: queue.SimpleQueue[PlayRequest | None] = queue.SimpleQueue()
    outbox.put(PlayRequest(terms=TERMS))
    metadata = [("authorization", f"Bearer {token}")]
    try:
        for response in MatchServiceStub(channel).Play(iter(outbox.get, None), metadata=metadata):
            for refusal in response.refusals:
                log(f"Refused in {refusal.match_id}: {refusal.message}")
            for update in response.updates:
                if update.HasField("outcome"):
                    log(f"Match {update.match_id}: rank {update.outcome.ranks[update.seat]}")
            if actions := [choose(u) for u in response.updates if u.HasField("legal")]:
                outbox.put(PlayRequest(actions=actions))
    finally:
        outbox.put(None)


def register(channel: grpc.Channel) -> str:
    invitation = os.environ.get("THERA_INVITATION")
    request = RegisterRequest(name=f"python-{secrets.token_hex(3)}", invitation_code=invitation)
    try:
        response = PlayerServiceStub(channel).Register(request, timeout=10)
    except grpc.RpcError as error:
        sys.exit(f"Cannot register: {error.details()}")
    log(f"Registered as {response.player.name}. To keep the name: THERA_TOKEN={response.token}")
    return response.token


def log(line: str) -> None:
    print(line, file=sys.stderr)


def main() -> None:
    server = os.environ.get("THERA_SERVER") or "127.0.0.1:50051"
    # A proxy, named by http_proxy or the like, cannot reach this machine's own server.
    is_local = re.match(r"(localhost|127\.[0-9.]+|\[::1\]):", server)
    options = [*CHANNEL_OPTIONS, ("grpc.enable_http_proxy", int(not is_local))]
    with grpc.insecure_channel(server, options) as channel:
        token = os.environ.get("THERA_TOKEN") or register(channel)
        while True:
            try:
                play(channel, token)
            except grpc.RpcError as error:
                reason = dict(error.trailing_metadata() or ()).get("thera-reason")
                if reason == "STREAM_REPLACED" or error.code() in FATAL:
                    sys.exit(f"Stopping: {error.details()}")
                log(f"Reconnecting: {error.details()}")
            time.sleep(1)


if __name__ == "__main__":
    main()
