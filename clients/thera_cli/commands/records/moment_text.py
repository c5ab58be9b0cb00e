"""One moment of a record, in plain text."""

from collections.abc import Iterator

from thera_cli.commands.records.record_details import Details
from thera_games.game import View
from thera_games.records import Moment
from thera_games.registry import find_game
from thera_games.text import counted
from thera_system.text import printable


def describe_moment(number: int, moment: Moment, view: View | None = None) -> str:
    """By default through the eyes of the seat to move."""
    from thera_games.boards import draw

    record, at, state = moment
    details, game, count = Details(record), find_game(record.rules.game), len(record.actions)
    progress = ("" if at == count else f"{at} of ") + counted(count, "action", "actions")
    view = view or state.view(state.to_move if game.has_secrets else None)
    lines = [
        f"Record {number}: {game.title}, after {progress}",
        "",
        draw(view, details.names).rstrip(),
        "",
        details.standing(state, is_last=at == count),
        *(_action_lines(details, at) if at < count else ()),
        *(fault.sentence for fault in details.faults if at in (fault.at, count)),
    ]
    return "\n".join(lines)


def _action_lines(details: Details, index: int) -> Iterator[str]:
    taken = details.milliseconds(index)
    time = "" if taken is None else f", after {taken:,.1f} ms"
    yield f"Next: {printable(details.record.actions[index])}{time}."
    for line in (details.note(index) or "").splitlines():
        yield f"  | {printable(line)}"
