"""A program written against the release still finds all that it uses."""

import pytest

from tests.released import surface

RELEASED = {part: surface.released(part) for part in ("python", "commands", "json")}


def breaks(old, new):
    """Why a use of the old name may fail with the new one."""
    if new is None:
        yield "is gone"
        return
    if added := set(new.get("abstract", ())) - set(old.get("abstract", ())):
        yield f"has new abstract methods: {sorted(added)}"
    if "parameters" not in old:
        return
    if new.get("async") != old["async"]:
        yield "is no longer called in the same way"
    before, after = old["parameters"], new.get("parameters", [])
    for place, (name, kind, default) in enumerate(before):
        candidates = after if kind == "KEYWORD_ONLY" else after[place : place + 1]
        if not any(each[:2] == [name, kind] and default in (None, each[2]) for each in candidates):
            yield f"has changed {name}"
    known = {name for name, _, _ in before}
    for name, kind, default in after:
        if name not in known and default is None and not kind.startswith("VAR_"):
            yield f"now needs {name}"


def test_public_python_names_and_signatures_are_still_there():
    now = surface.python_names()
    found = [(name, why) for name, old in RELEASED["python"] for why in breaks(old, now.get(name))]
    assert found == []


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (lambda a, b=1, d=0, *, c=2, e=0: None, []),
        (lambda a, x=1, *, c=2: None, ["has changed b"]),
        (lambda a, b=5, *, c=2: None, ["has changed b"]),
        (lambda a, b=1, *, c: None, ["has changed c"]),
        (lambda a, b=1, *, c=2, d: None, ["now needs d"]),
    ],
)
def test_changed_signature_is_found(function, expected):
    old, new = (surface._describe("f", f)["f"] for f in (lambda a, b=1, *, c=2: None, function))
    assert list(breaks(old, new)) == expected


def test_commands_flags_and_variables_are_still_there():
    assert set(RELEASED["commands"]) - set(surface.command_words()) == set()


def test_json_fields_are_still_there(tmp_path):
    now = surface.json_fields(tmp_path)
    # A field that was null may now have a value.
    assert set(RELEASED["json"]) - {*now, *(field.partition(":")[0] for field in now)} == set()
