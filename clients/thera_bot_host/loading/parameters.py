"""`Class(depth=5)`: a bot with parameters, which are read as literals and never evaluated."""

import ast
import copy
import inspect
import re
from typing import Any

from thera_client.bot import Bot
from thera_client.errors import bad_bot
from thera_games.text import quote

_CALL = re.compile(
    r"(llm:[^(]*?|.*?\.py(?::\s*\w+)?|[\w-]+)\s*(\((?!.*\.py(?::\w+)?$).*)", re.I | re.S
)
_EXAMPLE = "as in FILE.py:Class(depth=5, name='ann')"


def split_parameters(spec: str) -> tuple[str, str]:
    """The bot, and its parameters in their brackets, or nothing."""
    found = _CALL.fullmatch(spec)
    return (found[1], found[2]) if found else (spec, "")


def with_parameters(bot: type[Bot], text: str) -> type[Bot]:
    """A class whose instances are made with them. With no `__init__`, they set attributes."""
    from thera_bots.llm import LlmBot  # Late, since a sandbox pays for its imports in each match.

    arguments, keywords = _read(text)
    attributes = {}
    if bot.__init__ is object.__init__:
        attributes = {name: keywords.pop(name) for name in list(keywords) if hasattr(bot, name)}
    try:
        signature = inspect.signature(bot)
        signature.bind_partial(*arguments, **keywords)  # A misspelt name is the better clue.
        signature.bind(*arguments, **keywords)
    except TypeError as error:
        raise bad_bot(f"The parameters do not fit {bot.__name__}: {error}.") from None

    if attributes and issubclass(bot, LlmBot):  # Its `prepare` tries the model with them.
        return type(bot.__name__, (bot,), {**attributes, "__module__": bot.__module__})

    # An instance is of the author's own class, which pickle can find.
    def make(_: type[Bot]) -> Bot:
        instance = bot(*copy.deepcopy(arguments), **copy.deepcopy(keywords))
        for name, value in attributes.items():
            setattr(instance, name, copy.deepcopy(value))
        return instance

    members = {"__new__": make, "prepare": bot.prepare, "__module__": bot.__module__}
    return type(bot.__name__, (bot,), members)


def _read(text: str) -> tuple[list[Any], dict[str, Any]]:
    try:
        call = ast.parse(f"bot{text.strip()}", mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        call = None
    if not (isinstance(call, ast.Call) and isinstance(call.func, ast.Name)):
        raise bad_bot(f"The parameters {quote(text)} cannot be read: write them {_EXAMPLE}.")
    keywords = {each.arg: _literal(each.value) for each in call.keywords if each.arg}
    if len(keywords) < len(call.keywords):
        raise bad_bot(f"Give each parameter once and by its name, {_EXAMPLE}.")
    return [_literal(each) for each in call.args], keywords


def _literal(node: ast.expr) -> Any:
    try:
        return ast.literal_eval(node)
    except (ValueError, TypeError, RecursionError):
        raise bad_bot(
            "A parameter is a number, quoted text, True, False, None, or a list or dict of those, "
            f"not {quote(ast.unparse(node))}."
        ) from None
