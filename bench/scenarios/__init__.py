"""Every scenario, by the name that `--only` takes. The first line of its docstring is its title."""

from collections.abc import Callable

from bench.report import Result
from bench.scenarios import (
    added_games,
    audience,
    commands,
    hand_ins,
    history,
    league,
    learning,
    safety,
    scale,
    speed,
    start,
    stdio,
    tournaments,
)
from bench.trials import Run

SCENARIOS: dict[str, Callable[[Run], Result]] = {
    "throughput": speed.throughput,
    "latency": speed.latency,
    "live": scale.live,
    "streams": audience.streams,
    "spectators": audience.spectators,
    "history": history.history,
    "restore": history.restore,
    "cluster": scale.cluster,
    "replicas": safety.replicas,
    "challenges": safety.challenges,
    "akrotiri": speed.akrotiri,
    "generic": added_games.generic,
    "slow-game": added_games.slow_game,
    "sealed": added_games.sealed,
    "unary": speed.unary,
    "tournament": tournaments.round_robin,
    "swiss": tournaments.swiss,
    "league": league.league,
    "echo": speed.echo,
    "start": start.start,
    "learning": learning.learning,
    "arena": commands.arena_table,
    "contest": commands.tournament_table,
    "stdio": stdio.stdio,
    "hand-in": hand_ins.hand_in,
    "two-runners": hand_ins.two_runners,
    "many-runners": hand_ins.many_runners,
    "runner-memory": hand_ins.runner_memory,
}
