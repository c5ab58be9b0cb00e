"""Reading the action that a model chose out of its reply. Where that is in doubt, none is read."""

import re
from collections.abc import Iterator
from contextlib import suppress

from thera_client.bot import Turn
from thera_games.game import Action, IllegalAction, UnreadableAction
from thera_games.generic import GenericView
from thera_games.text import quote

_THINKING = re.compile(r"\A.*</think(?:ing)?>|<think(?:ing)?>.*", re.I | re.S)
_LABEL = re.compile(r"\b(?:action|answer|move)[*_\"']*[ ]?:(?:\s|[*_]|```\w*\n)*+(?=(.+))", re.I)
_CHOICE = re.compile(
    r"(?<!if )(?<!when )(?<!unless )(?<!suppose )\b"
    r"(?:I(?:['’]ll| will)? (?:play|choose|pick|select|go with)"
    r"|my (?:final )?(?:action|answer|move|choice) is):?\s+(?=(.+))",
    re.I,
)
_COMMENT = re.compile(r"[.!,;](?:\s|$)|\s[(\u2013\u2014-]|\s(?:because|since|as)\s|\"\s*[,}]", re.I)
_UNCLEAR = "The reply does not say which one action you choose."
_WRAPPING = " \t*_`'\"‘’“”<>[]{}().,;:!"


def read_action(reply: str, turn: Turn) -> Action:
    """The legal action that the reply chooses. Raises `GameError` with what to tell the model."""
    action = _chosen(_THINKING.sub("", reply), turn)
    if action.id in turn.legal_ids:
        return action
    if not isinstance(turn.view, GenericView):
        turn.view.sample().play(action)  # The rules say why they refuse it.
    raise IllegalAction(f"The action {quote(str(action))} is not one of your legal actions.")


def _chosen(reply: str, turn: Turn) -> Action:
    """By its last label, or else by its last "I choose", or else by its one bare action."""
    if labelled := list(_LABEL.finditer(reply)):
        action = _opening_action(labelled[-1][1], turn)
        if not _ends_a_list(labelled, action, turn):
            return action
    elif choices := list(_CHOICE.finditer(reply)):
        action, words = _opening_action(choices[-1][1], turn), reply[choices[-1].end() :].split()
        later = {each.id for each in _actions_among(words, turn)}.intersection(turn.legal_ids)
        if later <= {action.id}:
            return action
    else:
        bare = {each.id: each for each in _actions_among(reply.splitlines(), turn)}
        if len(bare) == 1:
            return bare.popitem()[1]
    raise UnreadableAction(_UNCLEAR)


def _ends_a_list(labelled: list[re.Match[str]], action: Action, turn: Turn) -> bool:
    """Whether the line before the last label has a label too, with another action."""
    if len(labelled) < 2:
        return False
    before, last = labelled[-2:]
    is_next = last.string.count("\n", before.end(), last.start()) == 1
    return is_next and any(each.id != action.id for each in _actions_among([before[1]], turn))


def _opening_action(line: str, turn: Turn) -> Action:
    """The action that the line is, but for any comment after it."""
    opening, *comments = _COMMENT.split(line)
    # What looks like a comment may be a part of the action, as in "card (red-farm-line)".
    for whole in (line, " ".join([opening, *comments[:2]]), " ".join([opening, *comments[:1]])):
        with suppress(UnreadableAction):
            return _parse(whole, turn)
    action = _parse(opening, turn)
    if any(other.id != action.id for other in _actions_among(comments, turn)):
        raise UnreadableAction(_UNCLEAR)
    return action


def _actions_among(texts: list[str], turn: Turn) -> Iterator[Action]:
    for text in filter(str.strip, texts):
        with suppress(UnreadableAction):
            yield _parse(text, turn)


def _parse(text: str, turn: Turn) -> Action:
    # An added game's notation may have marks of its own, so the text is first read as it is.
    with suppress(UnreadableAction):
        return turn.view.parse(text)
    with suppress(UnreadableAction):
        return turn.view.parse(text.strip(' *`".'))
    return turn.view.parse(text.strip(_WRAPPING))
