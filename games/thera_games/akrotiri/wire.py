"""Akrotiri's protobuf forms."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from thera.v1 import akrotiri_pb2 as pb
from thera_games.akrotiri.actions import AkrotiriAction, Draw, Explore, Place, Swap, Take
from thera_games.akrotiri.island import PlacedTile, placed
from thera_games.akrotiri.pieces import GOALS, TILES, Goal, Tile
from thera_games.akrotiri.rules import AkrotiriView, Phase, Player
from thera_games.codec import Codec
from thera_games.game import Deal, GameError, OptionValue, Rules, UnreadableAction
from thera_games.memo import Memo


def _enum(member: Any) -> Any:
    """The protocol's number for a member of one of the game's enums."""
    if member is None:
        return None
    return getattr(pb, f"AKROTIRI_{type(member).__name__.upper()}_{member.name}")


_TILE_MESSAGES = {
    tile: pb.AkrotiriTile(
        first=_enum(tile.first),
        second=_enum(tile.second),
        temple=_enum(tile.temple),
        resource=_enum(tile.resource),
        terrain=_enum(tile.terrain),
    )
    for tile in TILES
}
_GOAL_MESSAGES = {
    goal: pb.AkrotiriGoal(
        colour=_enum(goal.colour), terrain=_enum(goal.terrain), shape=_enum(goal.shape)
    )
    for goal in GOALS
}


def _tile_key(message: pb.AkrotiriTile) -> tuple[int, ...]:
    return message.first, message.second, message.temple, message.resource, message.terrain


def _goal_key(message: pb.AkrotiriGoal) -> tuple[int, ...]:
    return message.colour, message.terrain, message.shape


_TILES = {_tile_key(message): tile for tile, message in _TILE_MESSAGES.items()}
_GOALS = {_goal_key(message): goal for goal, message in _GOAL_MESSAGES.items()}
_PHASES = {_enum(phase): phase for phase in Phase}


def _read_tile(message: pb.AkrotiriTile) -> Tile:
    if tile := _TILES.get(_tile_key(message)):
        return tile
    raise GameError("No tile has those halves and that centre.")


def _read_goal(message: pb.AkrotiriGoal) -> Goal:
    if goal := _GOALS.get(_goal_key(message)):
        return goal
    raise UnreadableAction("No card has that colour, terrain and shape.")


def _read_goals(messages: Iterable[pb.AkrotiriGoal]) -> tuple[Goal, ...]:
    return tuple(map(_read_goal, messages))


# The serialized pieces of a view


def _piece(**fields: Any) -> bytes:
    return pb.AkrotiriView(**fields).SerializeToString()


def _board_piece(laid: PlacedTile) -> bytes:
    placement = pb.AkrotiriPlacement(square=laid.square, rotation=laid.rotation)
    return _piece(
        board=[pb.AkrotiriPlacedTile(tile=_TILE_MESSAGES[laid.tile], placement=placement)]
    )


# A player is the same for several actions running, and in every view of each.
@lru_cache(maxsize=32768)
def _player_piece(player: Player) -> bytes:
    view = pb.AkrotiriView()
    view.players.add(
        explorer=player.explorer,
        fish=player.fish,
        gold=player.gold,
        hand_size=player.hand_size,
        score=player.score,
    ).MergeFromString(
        b"".join(
            [*map(_SCORED.__getitem__, player.scored), *map(_SEEN.__getitem__, player.seen_in_hand)]
        )
    )
    return view.SerializeToString()


_SCORED = {
    goal: pb.AkrotiriPlayer(scored=[message]).SerializeToString()
    for goal, message in _GOAL_MESSAGES.items()
}
_SEEN = {
    goal: pb.AkrotiriPlayer(seen_in_hand=[message]).SerializeToString()
    for goal, message in _GOAL_MESSAGES.items()
}
_BOARD = Memo(_board_piece)
_HAND = {goal: _piece(hand=[message]) for goal, message in _GOAL_MESSAGES.items()}
_ROW = {goal: _piece(row=[message]) for goal, message in _GOAL_MESSAGES.items()}
_DISCARDED = {tile: _piece(discarded=[message]) for tile, message in _TILE_MESSAGES.items()}
_STEP: Memo[tuple[Phase | None, Tile | None, bool], bytes] = Memo(
    lambda step: _piece(
        phase=_enum(step[0]), drawn=step[1] and _TILE_MESSAGES[step[1]], swapped=step[2]
    )
)
_SIZES: Memo[tuple[int, int], bytes] = Memo(
    lambda sizes: _piece(supply_size=sizes[0], deck_size=sizes[1])
)


class AkrotiriCodec(Codec):
    def write_options(self, options: dict[str, OptionValue], into: pb.AkrotiriOptions) -> None:
        for name, value in options.items():
            setattr(into, name, value)

    def read_options(self, message: pb.AkrotiriOptions) -> dict[str, object]:
        return {field.name: value for field, value in message.ListFields()}

    def write_deal(self, deal: Deal, into: pb.AkrotiriDeal) -> None:
        into.tiles.extend(deal["deal"]["tiles"])
        into.goals.extend(deal["deal"]["goals"])

    def read_deal(self, message: pb.AkrotiriDeal) -> Deal:
        return {"deal": {"tiles": list(message.tiles), "goals": list(message.goals)}}

    def write_action(self, action: AkrotiriAction, into: pb.AkrotiriAction) -> None:
        match action:
            case Draw():
                into.draw.SetInParent()
            case Take(goal):
                into.take.CopyFrom(pb.AkrotiriTake(goal=_GOAL_MESSAGES[goal] if goal else None))
            case Place(square, rotation):
                into.place.CopyFrom(pb.AkrotiriPlacement(square=square, rotation=rotation))
            case Swap(fish, gold):
                into.swap.CopyFrom(pb.AkrotiriSwap(fish=fish, gold=gold))
            case Explore(square, goal):
                explore = pb.AkrotiriExplore(
                    square=square, goal=_GOAL_MESSAGES[goal] if goal else None
                )
                into.explore.CopyFrom(explore)

    def read_action(self, message: pb.AkrotiriAction) -> AkrotiriAction:
        match message.WhichOneof("kind"):
            case "draw":
                return Draw()
            case "take":
                take = message.take
                return Take(_read_goal(take.goal) if take.HasField("goal") else None)
            case "place":
                return Place(message.place.square, message.place.rotation)
            case "swap":
                return Swap(message.swap.fish, message.swap.gold)
            case "explore":
                explore = message.explore
                return Explore(
                    explore.square if explore.HasField("square") else None,
                    _read_goal(explore.goal) if explore.HasField("goal") else None,
                )
        raise UnreadableAction("An Akrotiri action has one of five kinds, and this one is empty.")

    def pack_view(self, view: AkrotiriView) -> bytes:
        pieces = [
            *map(_BOARD.__getitem__, view.board),
            *map(_player_piece, view.players),
            *map(_HAND.__getitem__, view.hand),
            *map(_ROW.__getitem__, view.row),
            *map(_DISCARDED.__getitem__, view.discarded),
            _STEP[view.phase, view.drawn, view.swapped],
            _SIZES[view.supply_size, view.deck_size],
        ]
        return b"".join(pieces)

    def read_view(
        self, message: pb.AkrotiriView, rules: Rules, seat: int | None, to_move: int | None
    ) -> AkrotiriView:
        return AkrotiriView(
            rules,
            seat,
            to_move,
            board=tuple(
                placed(_read_tile(laid.tile), laid.placement.square, laid.placement.rotation)
                for laid in message.board
            ),
            players=tuple(
                Player(
                    player.explorer,
                    player.fish,
                    player.gold,
                    _read_goals(player.scored),
                    player.hand_size,
                    _read_goals(player.seen_in_hand),
                    player.score,
                )
                for player in message.players
            ),
            hand=_read_goals(message.hand),
            row=_read_goals(message.row),
            phase=_PHASES.get(message.phase),
            drawn=_read_tile(message.drawn) if message.HasField("drawn") else None,
            swapped=message.swapped,
            discarded=tuple(map(_read_tile, message.discarded)),
            supply_size=message.supply_size,
            deck_size=message.deck_size,
        )


CODEC = AkrotiriCodec()
