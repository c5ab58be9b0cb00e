"""Reading the ladders: which there are, and a player's place on them."""

from dataclasses import asdict

from thera.v1 import game_pb2
from thera.v1 import lobby_pb2 as pb
from thera_games.game import BadRules, GameError
from thera_games.generic.structs import read_struct
from thera_games.text import quote, tidy
from thera_server.games.catalogue import Catalogue
from thera_server.matches.ratings import Rating, display_rating
from thera_server.store.directory import Directory


def rating_message(stored: str, rank: int) -> pb.Rating:
    rating = Rating.unpack(stored)
    return pb.Rating(
        rank=rank,
        rating=rating.score,
        display_rating=display_rating(rating.score),
        **asdict(rating),
    )


async def rating_of(directory: Directory, ladder: str, player: str) -> pb.Rating | None:
    (place,) = await directory.places([ladder], player)
    return place and rating_message(*place)


async def list_ladders(directory: Directory, player: str) -> list[pb.Ladder]:
    """Those that have this player or, given none, anyone. The largest come first."""
    known = await _rules_by_name(directory)
    sizes = dict(zip(known, await directory.ladder_sizes(list(known)), strict=True))
    names = sorted(filter(sizes.get, known), key=lambda name: (-sizes[name], name))
    places = await directory.places(names, player) if player else [None] * len(names)
    return [
        pb.Ladder(
            name=name,
            rules=known[name],
            player_count=sizes[name],
            player_rating=place and rating_message(*place),
        )
        for name, place in zip(names, places, strict=True)
        if place or not player
    ]


async def find_ladder(directory: Directory, catalogue: Catalogue, asked: game_pb2.Rules) -> str:
    """The name of a rule set's ladder, even if its game or version has gone. Raises `GameError`."""
    try:
        rule_set = await catalogue.read_rules(asked)
        if asked.game_version in (0, rule_set.rules.version or 1):
            return rule_set.ladder
        refusal: GameError = BadRules(
            f"Version {quote(asked.game_version)} of {rule_set.rules.game} has no such ladder."
        )
    except GameError as error:
        refusal = error
        if not asked.game_version and await catalogue.can_play(tidy(asked.game)):
            raise
    known = await _rules_by_name(directory)
    if not (fitting := [name for name, rules in known.items() if _fits(rules, asked)]):
        raise refusal
    # What is not asked for is the newest version, the fewest seats and the default options.
    return min(
        fitting, key=lambda n: (-known[n].game_version, known[n].seat_count, n.count(","), n)
    )


async def _rules_by_name(directory: Directory) -> dict[str, game_pb2.Rules]:
    return {n: game_pb2.Rules.FromString(rules) for n, rules in (await directory.ladders()).items()}


def _fits(rules: game_pb2.Rules, asked: game_pb2.Rules) -> bool:
    def options(message: game_pb2.Rules) -> set[tuple[str, str]]:
        chosen = {**read_struct(message.generic), **message.option_words}
        return {(name, tidy(str(value))) for name, value in chosen.items()}

    return (
        rules.game == tidy(asked.game)
        and asked.game_version in (0, rules.game_version)
        and asked.seat_count in (0, rules.seat_count)
        and options(asked) <= options(rules)
    )
