"""Every error message in the source is a sentence: a capital letter first, a stop or ? last."""

import ast
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PACKAGES = ("games/*", "contests/*", "server/*", "clients/thera_*")
BASE_ERRORS = {"Refused", "StartupError", "GameError", "TheraError", "CommandError", "ConnectError"}
ERROR_MAKERS = {"_bad_bot", "error"}
"""Functions and parameters that make one of those errors from a message."""

OPENING = re.compile(
    r"[A-Z]"
    r"|\{(title|error\.message)\} "  # These hold the start of a sentence.
    r"|\{NAMES\[square\]\} has a \S+ on it\.$"  # A square keeps its small letter.
    r"|\{job\.bot\} does not play "  # So does a bot, which is named as it was entered.
)
ENDING = re.compile(r"([^.?\s][.?]|\{(advice|as_clause\(\w+\))\})$")


def error_classes(trees):
    classes = [node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.ClassDef)]
    names, known = set(BASE_ERRORS), 0
    while known < len(names):
        known = len(names)
        names |= {each.name for each in classes if names & set(map(ast.unparse, each.bases))}
    return names


def message_arguments(tree, errors):
    for node in ast.walk(tree):
        match node:
            case ast.Call(ast.Name("ConnectError"), [_, message, *_]):
                yield message
            case ast.Call(ast.Name(name), [*_, message]) if name in errors | ERROR_MAKERS:
                if name != "FolderInUse":  # It words its own message.
                    yield message
            case ast.ClassDef(name) if name in errors:
                for inner in ast.walk(node):
                    if isinstance(inner, ast.arguments):
                        yield from inner.defaults
                    elif isinstance(inner, ast.Call) and "super()" in ast.unparse(inner.func):
                        yield from inner.args[-1:]
            case ast.Dict([ast.Constant("error")], [message]):
                yield message


def wordings(node, tree, functions):
    """Each text that an expression may be, as far as the source shows, with {fields} left in."""
    sources = []
    match node:
        case ast.Constant(str(text)):
            yield text
        case ast.JoinedStr(parts):
            yield "".join(
                part.value if isinstance(part, ast.Constant) else f"{{{ast.unparse(part.value)}}}"
                for part in parts
            )
        case ast.Call(ast.Name("with_stop"), [text]):
            yield from (f"{each}." for each in wordings(text, tree, functions))
        case ast.Call(ast.Name(name)) if name in functions and name != "as_sentence":
            returns = (each for each in ast.walk(functions[name]) if isinstance(each, ast.Return))
            sources = [each.value for each in returns if not isinstance(each.value, ast.Name)]
        case ast.IfExp(_, first, second):
            sources = [first, second]
        case ast.Subscript(table):
            sources = [table]
        case ast.Dict(_, values):
            sources = values
        case ast.Name() | ast.Attribute():
            sources = [
                each.value
                for each in ast.walk(tree)
                if isinstance(each, ast.Assign)
                and ast.unparse(each.targets[0]) == ast.unparse(node)
            ]
    for source in sources:
        yield from wordings(source, tree, functions)


def messages(sources):
    """The place and the text of each message, from the source text of each file."""
    trees = {path: ast.parse(text) for path, text in sources.items()}
    errors = error_classes(trees.values())
    functions = {
        node.name: node
        for tree in trees.values()
        for node in tree.body
        if isinstance(node, ast.FunctionDef)
    }
    return [
        (f"{path}:{argument.lineno}", text)
        for path, tree in trees.items()
        for argument in message_arguments(tree, errors)
        for text in wordings(argument, tree, functions)
    ]


def is_sentence(text):
    return bool(OPENING.match(text) and ENDING.search(text))


def test_every_error_message_is_a_sentence():
    files = [file for package in PACKAGES for file in ROOT.glob(f"{package}/**/*.py")]
    found = messages({file.relative_to(ROOT): file.read_text("utf-8") for file in files})
    assert len(found) > 250
    assert [f"{place}: {text}" for place, text in found if not is_sentence(text)] == []


@pytest.mark.parametrize(
    "source",
    [
        'Refused(reason, "the name is taken.")',
        'GameError("The match is over")',
        'GameError("The match is over..")',
        'CommandError(f"{path} is missing.")',
        'CommandError(f"It failed: {cause}")',
        'StartupError(with_stop(f"it failed: {cause}"))',
        'StartupError("It is late." if late else "too early")',
        'class Late(Refused): ...\nclass Later(Late): ...\nLater("too late")',
        'message = "too late"\nTheraError(reason, message)',
        'TABLE = {1: "too late"}\nGameError(TABLE[1])',
        'def why(): return "too late"\nGameError(why())',
    ],
)
def test_a_fragment_is_caught(source):
    assert sum(not is_sentence(text) for _, text in messages({"example.py": source})) == 1
