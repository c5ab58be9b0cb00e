"""The wire form of every generic game: the case `generic` of each `oneof`, and pictures."""

from dataclasses import replace
from functools import lru_cache

from google.protobuf.struct_pb2 import Struct

from thera.v1 import game_pb2, match_pb2, picture_pb2
from thera_games.codec import Codec
from thera_games.game import Deal, OptionValue, Rules, UnreadableAction
from thera_games.generic.picture import COLOURS, Caption, Cell, Picture, SeatLabel, check_colours
from thera_games.generic.structs import pack_struct, read_struct
from thera_games.generic.view import GenericAction, GenericView
from thera_games.packing import heads
from thera_games.text import quote

_COLOURS = ("", *COLOURS)
_ACTION = heads(game_pb2.Action.GENERIC_FIELD_NUMBER)


class GenericCodec(Codec):
    def write_options(self, options: dict[str, OptionValue], into: Struct) -> None:
        into.update(options)

    def read_options(self, message: Struct) -> dict[str, object]:
        return read_struct(message)

    def write_deal(self, deal: Deal, into: Struct) -> None:
        into.update(deal.get("deal", {}))

    def read_deal(self, message: Struct) -> Deal:
        return {"deal": read_struct(message)} if message.fields else {}

    def write_action(self, action: GenericAction, into: Struct) -> None:
        into.MergeFrom(game_pb2.Action.FromString(pack_action(action)).generic)

    def read_action(self, message: Struct) -> GenericAction:
        fields = read_struct(message)
        if type(number := fields.get("id")) is not int:
            raise UnreadableAction(f'The action\'s "id" is a whole number, not {quote(number)}.')
        cells, others = (
            tuple(map(str, texts)) if isinstance(texts, list) else ()
            for texts in map(fields.get, ("cells", "other_notations"))
        )
        return GenericAction(number, str(fields.get("notation", number)), cells, others)

    def pack_view(self, view: GenericView) -> bytes:
        return pack_struct(view.data)

    def read_view(
        self, message: Struct, rules: Rules, seat: int | None, to_move: int | None
    ) -> GenericView:
        return GenericView(rules, seat, to_move, read_struct(message))


CODEC = GenericCodec()


def pack_action(action: GenericAction) -> bytes:
    """A serialized `thera.v1.Action`."""
    return _pack_action(action.id, action.notation, action.cells, action.other_notations)


@lru_cache(maxsize=1 << 14)
def _pack_action(
    number: int, notation: str, cells: tuple[str, ...], others: tuple[str, ...]
) -> bytes:
    fields = {"id": number, "notation": notation, "cells": cells}
    packed = pack_struct(fields | {"other_notations": others} if others else fields)
    return _ACTION[len(packed)] + packed


def read_legal(legal: match_pb2.LegalActions) -> list[GenericAction]:
    if legal.actions:
        return [CODEC.read_action(action.generic) for action in legal.actions]
    return list(map(GenericAction, legal.ids, legal.notations))


def complete_view(view: GenericView, update: match_pb2.Update) -> GenericView:
    """The view, with the legal actions and the picture that came beside it."""
    picture = picture_from_proto(update.picture) if update.HasField("picture") else None
    legal = read_legal(update.legal)
    return replace(view, legal=legal, sent_picture=picture, is_unchecked=bool(legal))


def pack_picture(picture: Picture) -> bytes:
    """A serialized `thera.v1.Picture`."""
    rest = picture_pb2.Picture(
        text="" if picture.cells else picture.text,
        ground=_number(picture.ground),
        seat_labels=map(seat_label_to_proto, picture.seat_labels),
        out=picture.out,
        prompt=picture.prompt,
    )
    for text, x, y, ground in picture.captions:
        rest.captions.add(text=text, x=x, y=y, ground=_number(ground))
    for start, end in picture.lines:
        rest.lines.add(start=start, end=end)
    for title, text in picture.panels.items():
        rest.panels.add(title=title, text=text)
    return b"".join(map(_pack_cell, picture.cells)) + rest.SerializeToString()


@lru_cache(maxsize=1 << 14)
def _pack_cell(cell: Cell) -> bytes:
    picture = picture_pb2.Picture()
    picture.cells.add(
        **cell._asdict() | {"piece": _number(cell.piece), "ground": _number(cell.ground)}
    )
    return picture.SerializeToString()


def picture_from_proto(message: picture_pb2.Picture) -> Picture:
    return Picture(
        [
            Cell(c.name, c.x, c.y, c.label, _colour(c.piece), _colour(c.ground), c.stands_for)
            for c in message.cells
        ],
        [(line.start, line.end) for line in message.lines],
        {panel.title: panel.text for panel in message.panels},
        message.text,
        [Caption(c.text, c.x, c.y, _colour(c.ground)) for c in message.captions],
        _colour(message.ground),
        list(map(seat_label_from_proto, message.seat_labels)),
        list(message.out),
        message.prompt,
    )


def seat_label_to_proto(label: SeatLabel) -> picture_pb2.SeatLabel:
    check_colours(label.colour)
    return picture_pb2.SeatLabel(name=label.name, colour=_number(label.colour))


def seat_label_from_proto(message: picture_pb2.SeatLabel) -> SeatLabel:
    return SeatLabel(message.name, _colour(message.colour))


def _number(colour: str) -> "picture_pb2.PictureColour.ValueType":
    return picture_pb2.PictureColour.ValueType(_COLOURS.index(colour))


def _colour(number: int) -> str:
    return _COLOURS[number] if 0 <= number < len(_COLOURS) else "grey"
