"""Reading the ladders: which there are, and a player's place on them."""

from contextlib import suppress
from dataclasses import asdict
from functools import cache
from itertools import islice, product

from thera.v1 import lobby_pb2 as pb
from thera_games import wire
from thera_games.game import BadRules, Game, Rules
from thera_games.registry import GAMES
from thera_server.matches.ratings import Rating
from thera_server.matches.setup import ladder_name
from thera_server.store.directory import Directory

MOST_RULE_SETS = 1000


def rating_message(stored: str, rank: int) -> pb.Rating:
    rating = Rating.unpack(stored)
    return pb.Rating(rank=rank, rating=rating.score, **asdict(rating))


async def rating_of(directory: Directory, ladder: str, player: str) -> pb.Rating | None:
    (place,) = await directory.places([ladder], player)
    return place and rating_message(*place)


async def list_ladders(directory: Directory, player: str) -> list[pb.Ladder]:
    """Those that have this player or, given none, anyone. The largest come first."""
    known = {name: rules for game in GAMES.values() for name, rules in _rule_sets(game).items()}
    sizes = dict(zip(known, await directory.ladder_sizes(list(known)), strict=True))
    names = sorted(filter(sizes.get, known), key=lambda name: (-sizes[name], name))
    places = await directory.places(names, player) if player else [None] * len(names)
    return [
        pb.Ladder(
            name=name,
            rules=wire.rules_to_proto(known[name]),
            player_count=sizes[name],
            player_rating=place and rating_message(*place),
        )
        for name, place in zip(names, places, strict=True)
        if place or not player
    ]


@cache
def _rule_sets(game: Game) -> dict[str, Rules]:
    """By their ladders' names. The store keeps no list of ladders, so each is looked for."""
    names = [option.name for option in game.options]
    menus = [sorted(o.values, key=lambda value: value != o.default) for o in game.options]
    found = {}
    for *values, seats in islice(product(*menus, game.seat_counts), MOST_RULE_SETS):
        with suppress(BadRules):
            rules = game.rules(seats, dict(zip(names, values, strict=True)))  # type: ignore[arg-type]
            found[ladder_name(rules)] = rules
    return found
