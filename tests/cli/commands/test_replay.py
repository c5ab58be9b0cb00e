import json

from tests.games import vectors
from tests.rig import thera

OPENING = {"format": 1, "game": "santorini", "actions": ["b2", "d4", "b4", "d2", "b2-c3+c2"]}


def lines(*records):
    return "\n".join(map(json.dumps, records))


def test_json_gives_each_vectors_answer_from_a_windows_file(tmp_path):
    records = [record for name in vectors.ANSWERED for record in vectors.load(name)[:30]]
    file = tmp_path / "my records.json"
    text = "\n\n".join(json.dumps(record, indent=2) for record in records)
    file.write_text(text, encoding="utf-16", newline="\r\n")
    done = thera("replay", file, "--json")
    assert (done.returncode, done.stderr) == (0, "")
    for record, line in zip(records, done.stdout.splitlines(), strict=True):
        answer, expect = json.loads(line), record["expect"]
        assert sorted(answer.pop("legal")) == sorted(expect.pop("legal"))
        assert answer == expect


def test_a_bad_record_gets_an_error_line_and_status_one():
    bad = OPENING | {"actions": ["b2", "b2"]}
    done = thera("replay", "-", "--json", input=lines(bad, OPENING))
    first, second = map(json.loads, done.stdout.splitlines())
    assert first == {"error": "Action 2, 'b2': b2 has a worker on it."}
    assert (second["to_move"], done.returncode) == (1, 1)


def test_a_person_gets_the_board_and_names_stay_text():
    resigned = OPENING | {"actions": ["resign:1"], "players": ["ann\x1b[2J", 7]}
    done = thera("replay", "-", input=lines(OPENING, [], resigned, vectors.load("akrotiri")[0]))
    assert "Record 1: Santorini, after 5 actions" in done.stdout
    assert "Won by ann" in done.stdout
    assert "Record 4: Akrotiri" in done.stdout
    assert "\x1b" not in done.stdout
    assert done.stderr == "thera: Record 2: a record is a JSON object, not a list.\n"


def test_limits_come_from_flags_and_the_environment():
    nested = thera("replay", "-", "--json", "--max-nesting", 1, input=lines(OPENING))
    assert "deeper than the limit of 1" in nested.stdout
    large = thera("replay", "-", input=lines(OPENING), env={"THERA_MAX_FILE_SIZE": "10"})
    assert (large.returncode, "limit of 10 bytes" in large.stderr) == (1, True)


def test_an_empty_or_missing_file_gets_one_sentence(tmp_path):
    assert thera("replay", "-", input="\n").stderr == "thera: The input holds no record.\n"
    missing = thera("replay", tmp_path / "none.json")
    assert (missing.returncode, missing.stderr.count("\n")) == (1, 1)
    assert "is no match's id" in thera("replay", "http://localhost/#/tournament/abc").stderr
