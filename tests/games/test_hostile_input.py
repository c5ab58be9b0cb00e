"""Whatever text or message comes in, the answer is a value or a short, printable GameError."""

import json
from contextlib import contextmanager
from random import Random

import pytest
from bluff import Bluff
from google.protobuf.descriptor import FieldDescriptor
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.games.playing import random_match
from thera.v1 import game_pb2
from thera_games import wire
from thera_games.game import BadRules, GameError, UnreadableAction
from thera_games.records import Record, read_records
from thera_games.registry import GAMES, registered
from thera_games.santorini.notation import parse_position

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=80)
every_game = pytest.mark.parametrize("game", GAMES.values(), ids=GAMES)
MATCHES = {name: random_match(game.rules(), 0) for name, game in GAMES.items()}
POSITION = "00000/01200/00x40/00000/00000 b2,c4 a1,e5 0"
ODD = [*'{}[]",:\\/+-^# \n\r\x00\x1b019aez\u0661\u00b2\u212a\ud800\ufeff', "9" * 5000, "fish"]

any_text = st.text(st.characters(exclude_categories=()))
any_json = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | any_text,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(any_text, inner, max_size=3),
    max_leaves=5,
)


def check(error):
    message = str(error)
    assert message.isascii()
    assert message.isprintable()
    assert 0 < len(message) < 300


@contextmanager
def answered(kind=GameError):
    try:
        yield
    except kind as error:
        check(error)


def damaged(text, rng):
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(text) + 1)
        text = text[:at] + rng.choice(["", *ODD]) + text[at + rng.randrange(3) :]
    return text


def read_all(data):
    for record in read_records(data):
        with answered():
            if isinstance(record, GameError):
                raise record
            record.replay()


@seeded
@given(any_text)
def test_any_text(text):
    for _, states in MATCHES.values():
        with answered(UnreadableAction):
            states[1].view(0).parse(text)
    with answered(BadRules):
        parse_position(text)
    with answered():
        Record.from_json(text)


@seeded
@given(st.binary())
def test_any_bytes_as_a_file(data):
    for mark in (b"", b"\xff\xfe", b"\xef\xbb\xbf", b"\xff\xfe\0\0"):
        read_all(mark + data)


@seeded
@given(any_json)
def test_any_value_in_any_field_of_a_record(value):
    for record, _ in MATCHES.values():
        fields = json.loads(record.to_json()) | {"actions": []}
        changes = [{name: value} for name in (*fields, "start")]
        changes += [{"options": {name: value}} for name in fields["options"]]
        changes += [{"actions": [value]}, {"deal": {"tiles": [value] * 35, "goals": value}}]
        read_all("\n".join(json.dumps(fields | change) for change in changes).encode())


@every_game
def test_damaged_notation(game):
    rng, view = Random(0), MATCHES[game.name][1][1].view(0)
    for action in game.actions:
        with answered(UnreadableAction):
            read = view.parse(damaged(str(action), rng))
            assert read == game.actions[read.id]


def test_damaged_positions():
    rng, game = Random(0), GAMES["santorini"]
    for _ in range(2000):
        with answered(BadRules):
            game.start(game.rules(), {"start": damaged(POSITION, rng)}).legal_ids()


@every_game
def test_a_damaged_line_leaves_its_neighbours_whole(game):
    rng, record = Random(0), MATCHES[game.name][0]
    line = record.to_json()
    for _ in range(150):
        data = "\n".join([line, damaged(line, rng), line]).encode(errors="surrogatepass")
        first, *middle, last = read_records(data)
        assert first == last == record
        for each in middle:
            with answered():
                if isinstance(each, Record):
                    each.replay()


def scramble(message, rng):
    """Fill about half of the fields with values in and out of range."""
    for field in message.DESCRIPTOR.fields:
        if rng.random() < 0.4:
            continue
        values = {
            FieldDescriptor.TYPE_STRING: [*GAMES, POSITION, "\x1b[2J" * 500, ""],
            FieldDescriptor.TYPE_BOOL: [True, False],
        }.get(field.type, [0, 1, 1, 2, 2, 3, 6, 90, 25, 81, -1, 2**31 - 1, -(2**31)])
        if field.containing_type.name == "Value" and rng.random() < 0.6:
            continue  # A Value holds others, so filling as many would never end.
        target = getattr(message, field.name)
        if field.message_type and field.message_type.GetOptions().map_entry:
            key = rng.choice(["id", "seed", "opening", "dice", "cells", "domes", "goals_to_end"])
            if isinstance(target[key], str):
                target[key] = rng.choice(["top-only", "1", "-1", "\x1b[2J" * 500, ""])
            else:
                scramble(target[key], rng)
        elif field.message_type:
            scramble(target.add() if field.is_repeated else target, rng)
        elif field.is_repeated:
            target.extend(rng.choices(values, k=rng.choice([1, 24, 25, 35])))
        else:
            setattr(message, field.name, rng.choice(values))
    return message


@pytest.fixture(params=[*GAMES, "bluff"])
def any_game(request):
    with registered(GAMES.get(request.param) or Bluff()) as game:
        yield game


def test_scrambled_messages(any_game):
    game, rng, rules = any_game, Random(0), any_game.rules()
    for _ in range(1000):
        with answered(BadRules):
            wire.rules_from_proto(scramble(game_pb2.Rules(), rng))
        with answered(BadRules):
            game.start(rules, wire.deal_from_proto(game, scramble(game_pb2.Deal(), rng)))
        with answered(UnreadableAction):
            action = wire.action_from_proto(game, scramble(game_pb2.Action(), rng))
            assert action == game.actions[action.id]
        with answered():
            wire.view_from_proto(scramble(game_pb2.View(), rng), rules, 0, 0)


def test_a_message_of_another_game_or_an_unknown_number_is_refused():
    santorini = GAMES["santorini"]
    with pytest.raises(BadRules, match="options are for akrotiri"):
        wire.rules_from_proto(game_pb2.Rules(game="santorini", akrotiri={}))
    with pytest.raises(BadRules, match="domes has no value numbered 7"):
        wire.rules_from_proto(game_pb2.Rules(game="santorini", santorini={"domes": 7}))
    with pytest.raises(BadRules, match="deal is for akrotiri"):
        wire.deal_from_proto(santorini, game_pb2.Deal(akrotiri={}))
    with pytest.raises(UnreadableAction, match="action is for no game"):
        wire.action_from_proto(santorini, game_pb2.Action())
