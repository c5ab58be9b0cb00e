"""Go without repeated positions. OpenSpiel allows one, and then calls the match a draw."""

from typing import Any

_PLACE_STONE, _PASS = 4, 5
"""Actions of `cursor_go`. It plays on after a repetition, and draws once both have passed."""


class WithoutRepetition:
    """An OpenSpiel state of Go, less the actions that would bring back an earlier board."""

    def __init__(self, state: Any, has_cursor: bool) -> None:
        self._state, self._has_cursor = state, has_cursor

    def __getattr__(self, name: str) -> Any:
        return getattr(self._state, name)

    def __reduce__(self) -> tuple[Any, ...]:
        return WithoutRepetition, (self._state, self._has_cursor)

    def __str__(self) -> str:
        return str(self._state)

    def child(self, action: int) -> "WithoutRepetition":
        return WithoutRepetition(self._state.child(action), self._has_cursor)

    def legal_actions(self) -> list[int]:
        legal = self._state.legal_actions()
        # A stone can bring back a board only from a point where its player has had one before.
        suspects = {_PLACE_STONE} if self._has_cursor else set(self._state.history()[-2::-2])
        return [each for each in legal if each not in suspects or not self._repeats(each)]

    def _repeats(self, action: int) -> bool:
        """The komi has a half point, so only a repetition draws."""
        after = self._state.child(action)
        while self._has_cursor and not after.is_terminal():
            after.apply_action(_PASS)
        return bool(after.is_terminal() and not any(after.returns()))
