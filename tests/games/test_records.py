import codecs
import json

import pytest

from tests.games import vectors
from thera_games.game import GameError
from thera_games.records import Record, RecordLimits, read_records

GOOD = {"format": 1, "game": "santorini", "actions": ["b2", "d4"], "players": [{"name": "Zoë {"}]}
RECORDS = [GOOD, vectors.load("akrotiri")[0], GOOD | {"seats": 3}]
LINES = "\n".join(json.dumps(record, ensure_ascii=False) for record in RECORDS)
LINE = json.dumps(GOOD)
PRETTY = json.dumps(GOOD, indent=2)


def read(text, **limits):
    return list(read_records(text.encode(), RecordLimits(**limits)))


def kinds(text, **limits):
    """A letter for each result: a record or an error."""
    return "".join("R" if isinstance(each, Record) else "e" for each in read(text, **limits))


def pretty(indent):
    return "\n".join(json.dumps(record, indent=indent) for record in RECORDS)


@pytest.mark.parametrize(
    "data",
    [
        pytest.param(LINES.encode("utf-8-sig"), id="bom"),
        pytest.param(LINES.replace("\n", "\r\n").encode(), id="crlf"),
        pytest.param(LINES.replace("\n", "\r").encode(), id="cr"),
        pytest.param(LINES.replace("\n", "").encode(), id="end-to-end"),
        pytest.param(LINES.replace("\n", "\n\ufeff").encode("utf-8-sig"), id="joined-files"),
        pytest.param(("\n \n" + LINES.replace("\n", " \n\t\n  ") + "\n\n").encode(), id="blanks"),
        pytest.param(LINES.replace("\n", "\r\n").encode("utf-16"), id="utf-16"),
        pytest.param(codecs.BOM_UTF16_BE + LINES.encode("utf-16-be"), id="utf-16-be"),
        pytest.param(LINES.encode("utf-16-le"), id="utf-16-unmarked"),
        pytest.param(LINES.encode("utf-32"), id="utf-32"),
        pytest.param(LINES.encode("cp1252"), id="windows-1252"),
        pytest.param(pretty(2).encode(), id="pretty"),
        pytest.param(pretty(0).encode(), id="pretty-unindented"),
        pytest.param(pretty("\t").replace("\n", "\r\n").encode("utf-16"), id="pretty-windows"),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(data):
    def essence(records):
        return [(record.rules, record.deal, record.actions) for record in records]

    assert essence(read_records(data)) == essence(read(LINES))
    assert kinds(LINES) == "RRR"


@pytest.mark.parametrize(
    "bad",
    [
        "oops",
        "[]",
        "12 monkeys",
        '"text"',
        "{",
        "}",
        "{}",
        LINE[:30],
        LINE[:-1],
        LINE[: LINE.index("[") + 1],
        LINE + "}",
        LINE + ",",
        LINE.replace('"', "'"),
        PRETTY[:-1],
        PRETTY[:40],
        PRETTY.replace(",", "", 1),
        PRETTY.replace('"d4"', '"d4",'),
        PRETTY.replace('"d4"', '"d4'),
        "[" * 100_000,
        '{"a":' * 5_000 + "1" + "}" * 5_000,
        '{"format":' + "9" * 5_000 + "}",
    ],
    ids=lambda text: repr(text[-24:]),
)
@pytest.mark.parametrize("good", [LINE, PRETTY], ids=["lines", "pretty"])
def test_a_broken_record_is_one_error_and_spoils_no_other(bad, good):
    assert kinds("\n".join([bad, good, bad, bad, good, good, bad])) == "eReeRRe"


def test_a_syntax_error_names_its_line_in_the_file():
    error = read("\n".join([LINE, "", PRETTY.replace('"santorini"', "santorini")]))[1]
    assert str(error) == "Line 5, column 11 is not JSON: expecting value."


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"format": 2, "game": "chess"}, "format 2, which is newer"),
        ({"format": 0}, "no record format 0"),
        ({"format": True}, '"format" is the number 1, not true'),
        ({"game": "chess"}, "no game 'chess'"),
        ({"game": ["santorini"]}, "not a list"),
        ({"seats": 5}, "2, 3 or 4 seats, not 5"),
        ({"seats": 0}, "2, 3 or 4 seats, not 0"),
        ({"options": []}, '"options" is an object'),
        ({"options": {"gods": True}}, "no option 'gods'"),
        ({"actions": "b2"}, '"actions" is a list'),
        ({"actions": ["b2", 7]}, "action 2 is 7"),
        ({"actions": ["b2", "b2"]}, "Action 2, 'b2': b2 has a worker on it"),
        ({"actions": ["resign"]}, "Action 1, .*names the seat"),
        ({"actions": ["resign:2"]}, "Action 1, .*no seat 2"),
        ({"actions": ["timeout:-1"]}, "Action 1, .*no seat -1"),
        ({"actions": ["resign:0", "b2"]}, "Action 2, .*the match is over"),
        ({"actions": ["resign:0", "resign:1"]}, "Action 2, .*the match is over"),
        ({"seats": 3, "actions": ["resign:1", "timeout:1"]}, "Action 2, .*out already"),
    ],
)
def test_a_bad_record_gets_its_reason(change, reason):
    with pytest.raises(GameError, match=reason):
        Record.from_json(json.dumps(GOOD | change)).replay()


@pytest.mark.parametrize("name", ["format", "game", "actions"])
def test_a_missing_field_is_named(name):
    with pytest.raises(GameError, match=f'no "{name}"'):
        Record.from_json(json.dumps({key: GOOD[key] for key in GOOD if key != name}))


def test_withdrawals_are_read_as_people_type_them():
    state = Record.from_json(json.dumps(GOOD | {"actions": [" TimeOut : 1 "]})).replay()
    assert (state.outcome.reason, state.outcome.ranks) == ("timeout", (1, 2))


def test_whole_numbers_with_a_point_and_wide_letters_are_read():
    fields = GOOD | {"format": 1.0, "seats": 3.0, "game": "ＳＡＮＴＯＲＩＮＩ", "actions": ["ｂ２"]}
    view = Record.from_json(json.dumps(fields)).replay().view(None)
    assert [side.workers for side in view.sides] == [(6,), (), ()]


def test_other_fields_are_kept_and_cannot_replace_the_records_own():
    record = Record.from_json(json.dumps(GOOD | {"deal": "of another game"}))
    assert record.extra == {"players": GOOD["players"], "deal": "of another game"}
    assert Record.from_json(record.to_json()) == record
    forged = Record(record.rules, {}, ("a1",), {"actions": []})
    assert Record.from_json(forged.to_json()).actions == ("a1",)


@pytest.mark.parametrize(
    ("limit", "enough", "reason"),
    [
        ("max_file_size", len(LINE), "larger than the limit"),
        ("max_record_size", len(LINE), "longer than the limit"),
        ("max_depth", 3, "deeper than the limit of 2"),
    ],
)
def test_limits_are_exact_and_settable(limit, enough, reason):
    assert kinds(LINE, **{limit: enough}) == "R"
    (error,) = read(LINE, **{limit: enough - 1})
    assert reason in str(error)


def test_nesting_beyond_the_interpreters_reach_is_an_error_whatever_the_limit():
    assert kinds("[" * 30_000 + "]" * 30_000, max_depth=10**6) == "e"


@pytest.mark.parametrize("indent", [None, 0, 2])
def test_an_array_of_records_is_read_as_its_items(indent):
    array = json.dumps(RECORDS, indent=indent)
    assert read(array) == read(LINES)
    assert kinds(f"{array}\n{LINE}\n{array}") == "R" * 7
    assert kinds(json.dumps([GOOD, {}, GOOD], indent=indent)) == "ReR"
    assert kinds(array[: array.rindex("actions")]) == "RRe"


def test_limits_hold_for_each_item_of_an_array():
    array = json.dumps([GOOD] * 50)
    assert kinds(array, max_record_size=len(LINE), max_depth=3) == "R" * 50
    assert kinds(array.replace('"b2"', "b2", 1)) == "e" + "R" * 49


@pytest.mark.parametrize("indent", [None, 0, 2])
def test_a_broken_item_spoils_no_other_whatever_field_comes_first(indent):
    array = json.dumps([{"id": "x"} | GOOD] * 3, indent=indent)
    assert kinds(array.replace('"b2"', '"b2', 1)) == "eRR"


@pytest.mark.parametrize("indent", [None, 0])
def test_a_long_record_is_read_whole(indent):
    record = GOOD | {"notes": [{"text": "é" * 50}] * 2000}
    first, second = read(json.dumps(record, indent=indent) + LINE)
    assert (first.extra["notes"], second.actions) == (record["notes"], ("b2", "d4"))
