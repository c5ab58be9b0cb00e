"""Every call of the protocol, bound to a node and put behind the gate. Transports serve these."""

from thera.v1 import (
    game_pb2,
    lobby_pb2,
    match_service_pb2,
    player_pb2,
    runner_pb2,
    submission_pb2,
    tournament_pb2,
)
from thera_server.api.gate import Gate, Method
from thera_server.api.services.game import GameService
from thera_server.api.services.lobby import LobbyService
from thera_server.api.services.match import MatchService
from thera_server.api.services.player import PlayerService
from thera_server.api.services.runner import RunnerService
from thera_server.api.services.submission import SubmissionService
from thera_server.api.services.tournament import TournamentService
from thera_server.node import Node


def methods_of(node: Node) -> list[Method]:
    rate_limits = node.rate_limits
    services = {
        game_pb2: GameService(node.catalogue),
        player_pb2: PlayerService(node.accounts, node.app_tokens, rate_limits),
        match_service_pb2: MatchService(
            node.seating,
            node.referee,
            node.match_reader,
            node.listings,
            node.play_streams,
            node.run_streams,
            node.hints,
            node.accounts,
            rate_limits,
            node.catalogue,
        ),
        lobby_pb2: LobbyService(
            node.seating,
            node.matchmaker,
            node.presence,
            node.store,
            rate_limits,
            node.cache,
            node.catalogue,
            node.inboxes,
        ),
        submission_pb2: SubmissionService(
            node.uploads, node.submissions, node.hand_ins, rate_limits
        ),
        tournament_pb2: TournamentService(
            node.organising, node.rulings, node.tournaments, node.accounts, rate_limits
        ),
        runner_pb2: RunnerService(node.limits, node.runner_tokens, node.dispatcher),
    }
    gate = Gate(node.accounts, node.streams, rate_limits.refusals)
    return [
        gate.guard(method, getattr(service, method.name))
        for module, service in services.items()
        for method in module.DESCRIPTOR.services_by_name[type(service).__name__].methods
    ]
