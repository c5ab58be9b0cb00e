"""A generic game as a server describes it, for a client that may lack its package."""

from random import Random
from typing import NoReturn

from thera.v1 import game_pb2
from thera_games.game import Deal, Game, GameError, Option, Rules
from thera_games.generic.wire import seat_label_from_proto
from thera_games.text import quote


class DescribedGame(Game):
    """It can check a rule set, whose options it keeps as text. It cannot play."""

    deal_fields = ("deal",)
    is_generic = True
    actions = ()
    guide: str

    def __init__(self, message: game_pb2.Game) -> None:
        options = (
            Option(each.name, each.description, tuple(each.values), each.default_value)
            for each in message.options
        )
        vars(self).update(
            {name: getattr(message, name) for name in _AS_THEY_ARE},
            seat_counts=tuple(message.seat_counts),
            options=tuple(options),
            seat_labels=tuple(map(seat_label_from_proto, message.seat_labels)),
            starting_seat=message.starting_seat if message.HasField("starting_seat") else None,
        )

    def deal(self, rules: Rules, rng: Random) -> NoReturn:
        raise self._lacking()

    def start(self, rules: Rules, deal: Deal) -> NoReturn:
        raise self._lacking()

    def _lacking(self) -> GameError:
        return GameError(f"Only the server's description of {quote(self.name)} is at hand here.")


_AS_THEY_ARE = ("name", "title", "summary", "guide", "has_secrets", "version", "longest_match")
