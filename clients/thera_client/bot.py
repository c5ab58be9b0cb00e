"""What a bot's author writes, and what the bot is given."""

import operator
import time
import traceback
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Iterable, Sequence
from typing import Any, ClassVar, NamedTuple, Protocol, TypeAlias

from thera_client.errors import TheraError, bad_bot
from thera_client.thoughts import with_note
from thera_games.game import Action, Outcome, Rules, View
from thera_games.text import with_stop

Choice: TypeAlias = Action | int | str
"""An action, its id or its notation."""


class Turn(Protocol):
    """One decision to make."""

    @property
    def view(self) -> View:
        """What the seat knows. `view.sample()` gives a state to look ahead from."""

    @property
    def legal(self) -> Sequence[Action]: ...

    @property
    def legal_ids(self) -> Sequence[int]: ...

    @property
    def budget(self) -> float:
        """Seconds that it is safe to think from now, with a margin for the network."""

    @property
    def rules(self) -> Rules: ...

    @property
    def seat(self) -> int: ...

    @property
    def match_id(self) -> str: ...

    @property
    def version(self) -> int: ...

    def note(self, text: str) -> None:
        """Keep a line of what the bot thought with its action. The server never sees it."""


class Bot(ABC):
    """A player. Each match gets an instance of its own."""

    games: ClassVar[Sequence[str]] = ()
    """The games that it plays. If empty, all."""

    @classmethod  # noqa: B027 - optional
    def prepare(cls) -> None:
        """Load or compile what it needs. Called once, before it joins any match."""

    @abstractmethod
    def choose(self, turn: Turn) -> Choice | Awaitable[Choice]:
        """Pick an action. A plain method runs in a thread; an `async` one on the event loop."""

    def match_ended(self, outcome: Outcome | None, seat: int) -> Awaitable[None] | None:
        """Hear how the match went, after the last `choose`. If it was aborted, it has no outcome.

        It may be plain or `async`, as `choose` may.
        """
        return None


def prepare(bot: type[Bot]) -> None:
    """Calls `bot.prepare`. A failure becomes a `TheraError` that names its place."""
    try:
        bot.prepare()
    except TheraError:
        raise
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        failure = f"{type(error).__name__} at {place.filename}, line {place.lineno}: {error}"
        raise bad_bot(with_stop(f"The method {bot.__name__}.prepare raised {failure}")) from error


def action_id_of(choice: Choice, turn: Turn) -> int:
    """The id of what `choose` returned, whether or not that is legal."""
    if isinstance(choice, str):
        return turn.view.parse(choice).id
    action_id: Any = getattr(choice, "id", choice)
    if isinstance(action_id, bool) or not hasattr(action_id, "__index__"):
        raise TypeError(f"choose returned {choice!r}, not an action, its id or its notation")
    return operator.index(action_id)


class PastAction(NamedTuple):
    seat: int
    notation: str | None
    """None if the action is kept from the seat that is told of it."""


class LocalTurn:
    """A turn with no server behind it, for trying a bot offline. Its budget runs from now."""

    def __init__(
        self,
        view: View,
        legal: Sequence[Action],
        budget: float = 1.0,
        *,
        match_id: str = "local",
        version: int = 0,
        history: Callable[[], Iterable[PastAction]] = tuple,
    ) -> None:
        if view.to_move is None:
            raise ValueError("The match is over, so there is no turn to take.")
        self.view = view
        self.legal = legal
        self.legal_ids: Sequence[int] = [action.id for action in legal]
        self.rules = view.rules
        self.seat = view.to_move
        self.match_id = match_id
        self.version = version
        self.history = history
        """Gives the actions so far, for a bot that is shown them."""
        self.noted: str | None = None
        """All that the bot has passed to `note`."""
        self._deadline = time.monotonic() + budget

    def note(self, text: str) -> None:
        self.noted = with_note(self.noted, text)

    @property
    def budget(self) -> float:
        return max(0.0, self._deadline - time.monotonic())
