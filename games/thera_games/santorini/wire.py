"""Santorini's protobuf forms."""

from functools import lru_cache

from thera.v1 import santorini_pb2 as pb
from thera_games.codec import Codec
from thera_games.game import BadRules, Deal, GameError, OptionValue, Rules, UnreadableAction
from thera_games.grid import squares_in
from thera_games.memo import Memo
from thera_games.packing import heads, varints
from thera_games.santorini.actions import Move, Place, SantoriniAction, step_tables
from thera_games.santorini.board import SQUARES, TOP, Buildings
from thera_games.santorini.rules import SantoriniState, SantoriniView, Side
from thera_games.santorini.variant import variant_of

_ENUMS: dict[str, dict[OptionValue, int]] = {
    "domes": {"any-level": pb.SANTORINI_DOMES_ANY_LEVEL, "top-only": pb.SANTORINI_DOMES_TOP_ONLY},
    "supply": {"unlimited": pb.SANTORINI_SUPPLY_UNLIMITED, "box": pb.SANTORINI_SUPPLY_BOX},
}
_SQUARES = frozenset(SQUARES)
_LEVELS = frozenset(range(TOP + 1))

# Levels and squares are below 128, so each one's byte is its varint.
_LEVELS_HEAD = heads(pb.SantoriniView.LEVELS_FIELD_NUMBER)[len(SQUARES)]
_DOMES_HEADS = heads(pb.SantoriniView.DOMES_FIELD_NUMBER)
_PLACING = pb.SantoriniView(placing=True).SerializeToString()


def _side_piece(side: Side) -> bytes:
    message = pb.SantoriniSide(workers=side.workers, out=side.out)
    return pb.SantoriniView(sides=[message]).SerializeToString()


@lru_cache(maxsize=4096)
def _box_piece(pieces_left: tuple[int, ...]) -> bytes:
    return pb.SantoriniView(pieces_left=pieces_left).SerializeToString()


_STEPS = step_tables(varints)
_SIDES = Memo(_side_piece)
# The domes go in three bands of squares, which keeps their table to about a thousand entries.
_DOMES = Memo[int, bytes](lambda mask: bytes(squares_in(mask)))
_SOUTH, _MIDDLE, _NORTH = 0xFF, 0xFF << 8, 0x1FF << 16


class SantoriniCodec(Codec):
    def write_options(self, options: dict[str, OptionValue], into: pb.SantoriniOptions) -> None:
        for name, numbers in _ENUMS.items():
            setattr(into, name, numbers[options[name]])
        into.teams = bool(options["teams"])

    def read_options(self, message: pb.SantoriniOptions) -> dict[str, object]:
        options: dict[str, object] = {"teams": message.teams}
        for name, numbers in _ENUMS.items():
            if given := getattr(message, name):
                values = {number: value for value, number in numbers.items()}
                if given not in values:
                    raise BadRules(f"The option {name} has no value numbered {given}.")
                options[name] = values[given]
        return options

    def write_deal(self, deal: Deal, into: pb.SantoriniDeal) -> None:
        into.start = deal.get("start") or ""

    def read_deal(self, message: pb.SantoriniDeal) -> Deal:
        return {"start": message.start} if message.start else {}

    def write_action(self, action: SantoriniAction, into: pb.SantoriniAction) -> None:
        if isinstance(action, Place):
            into.place = action.square
        else:
            into.move.CopyFrom(
                pb.SantoriniMove(
                    origin=action.origin, target=action.target, build=action.build, dome=action.dome
                )
            )

    def read_action(self, message: pb.SantoriniAction) -> SantoriniAction:
        match message.WhichOneof("kind"):
            case "place":
                return Place(message.place)
            case "move":
                move = message.move
                build = move.build if move.HasField("build") else None
                return Move(move.origin, move.target, build, move.dome)
        raise UnreadableAction("A Santorini action is a place or a move, and this one is empty.")

    def pack_view(self, view: SantoriniView) -> bytes:
        levels, _, domes = view.buildings
        data = _LEVELS_HEAD + levels
        if domes:
            squares = _DOMES[domes & _SOUTH] + _DOMES[domes & _MIDDLE] + _DOMES[domes & _NORTH]
            data += _DOMES_HEADS[len(squares)] + squares
        for side in view.sides:
            data += _SIDES[side]
        if view.placing:
            data += _PLACING
        if pieces_left := view.pieces_left:
            data += _box_piece(pieces_left)
        return data

    def pack_legal_ids(self, state: SantoriniState) -> bytes:
        if state.placing:
            return varints(state.legal_ids())
        runs: list[bytes] = []
        state.list_moves(_STEPS, runs.append)
        return b"".join(runs)

    def read_view(
        self, message: pb.SantoriniView, rules: Rules, seat: int | None, to_move: int | None
    ) -> SantoriniView:
        levels, domes = message.levels[:], message.domes[:]
        sides = tuple(Side(tuple(side.workers), side.out) for side in message.sides)
        if not (
            len(levels) == len(SQUARES)
            and _LEVELS.issuperset(levels)
            and _SQUARES.issuperset(domes)
            and len(sides) == variant_of(rules).sides
            and all(_SQUARES.issuperset(side.workers) for side in sides)
        ):
            raise GameError("The view is not one of a Santorini board.")
        buildings = Buildings.of(levels, domes)
        return SantoriniView(rules, seat, to_move, buildings, sides, message.placing)


CODEC = SantoriniCodec()
