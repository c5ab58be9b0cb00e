"""What a game's `wire` module provides, as its `CODEC`."""

from abc import ABC, abstractmethod
from typing import Any

from thera_games.game import Action, Deal, OptionValue, Rules, View
from thera_games.packing import varints


class Codec(ABC):
    """Translates between a game's values and its own messages: its cases in the `oneof`s.

    A message may come from a stranger, so reading one raises only `GameError`.
    """

    @abstractmethod
    def write_options(self, options: dict[str, OptionValue], into: Any) -> None: ...

    @abstractmethod
    def read_options(self, message: Any) -> dict[str, object]:
        """The options that are set, for `Game.rules` to check."""

    @abstractmethod
    def write_deal(self, deal: Deal, into: Any) -> None: ...

    @abstractmethod
    def read_deal(self, message: Any) -> Deal:
        """The deal, for `Game.start` to check."""

    @abstractmethod
    def write_action(self, action: Any, into: Any) -> None: ...

    @abstractmethod
    def read_action(self, message: Any) -> Action: ...

    @abstractmethod
    def pack_view(self, view: Any) -> bytes:
        """The game's view message, serialized. This runs for every action: see `packing`."""

    @abstractmethod
    def read_view(
        self, message: Any, rules: Rules, seat: int | None, to_move: int | None
    ) -> View: ...

    def pack_legal_ids(self, state: Any) -> bytes:
        return varints(state.legal_ids())
