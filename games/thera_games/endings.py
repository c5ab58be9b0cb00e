"""How a match ended, in words that are safe to print."""

from thera.v1 import match_pb2
from thera.v1.match_pb2 import Match
from thera_games.text import listed
from thera_system.text import printable

_ENDINGS = {
    "resign": "by resignation",
    "timeout": "on time",
    "climb": "by climbing to level 3",
    "blocked": "as no opponent can move",
    "goals": "as the last goal is scored",
    "tiles": "as the tiles run out",
}
_ABORTS = {
    match_pb2.ABORT_REASON_NEVER_FILLED: "its seats were not filled in time",
    match_pb2.ABORT_REASON_NO_FIRST_ACTION: "its first action did not come in time",
    match_pb2.ABORT_REASON_DECLINED: "the challenge was declined",
    match_pb2.ABORT_REASON_CANCELLED: "its creator left",
    match_pb2.ABORT_REASON_BY_HOST: "the host stopped it",
    match_pb2.ABORT_REASON_GAME_FAILED: "the game's own code failed",
    match_pb2.ABORT_REASON_CALLED_AWAY: "a bot was called to a tournament",
    match_pb2.ABORT_REASON_RUNNER_LOST: "the runner of its bots was lost",
    match_pb2.ABORT_REASON_RULES_CHANGED: "its game was changed or removed",
    match_pb2.ABORT_REASON_DAMAGED: "the server's store lost or damaged it",
}


def winners(match: Match) -> list[str]:
    """Empty for a draw."""
    ranks = match.outcome.ranks
    best = [printable(s.player) for s, rank in zip(match.seats, ranks, strict=False) if rank == 1]
    return best if len(best) < len(ranks) else []


def sentence(match: Match) -> str:
    """How a match that is over ended."""
    if not match.HasField("outcome"):
        return f"The match was aborted: {_ABORTS.get(match.abort_reason, 'it has no result')}."
    best = winners(match)
    who = f"{listed(best)} {'wins' if len(best) == 1 else 'win'}" if best else "A draw"
    reason = match.outcome.reason
    how = _ENDINGS.get(reason, f"({printable(reason)})")
    ordered = sorted(zip(match.outcome.ranks, match.outcome.scores, strict=False))
    scores = " to ".join(str(score) for _, score in ordered)
    if reason not in ("goals", "tiles"):
        return f"{who} {how}."
    level = best and len(set(match.outcome.scores)) == 1
    return f"{who} {scores} {how}{', with more goals' if level else ''}."
