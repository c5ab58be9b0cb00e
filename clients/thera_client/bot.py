"""What a bot's author writes, and what the bot is given."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Sequence
from typing import ClassVar, Protocol, TypeAlias

from thera_games.game import Action, Rules, View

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
