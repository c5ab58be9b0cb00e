"""Reading a line at a terminal, with editing and history."""

import signal
from collections.abc import Mapping
from functools import partial

from prompt_toolkit import PromptSession
from prompt_toolkit.filters import Condition
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.renderer import CPR_Support

from thera_system.text import printable

_PROMPT = "> "


class LineEditor:
    def __init__(self, shortcuts: Mapping[str, str]) -> None:
        """While nothing is typed, each key among the `shortcuts` enters its line."""
        keys = KeyBindings()
        # As a signal, Ctrl-C cancels the command, which can then say goodbye.
        keys.add("c-c")(lambda _: signal.raise_signal(signal.SIGINT))
        is_empty = Condition(lambda: not self._session.default_buffer.text)
        for key, line in shortcuts.items():
            keys.add(key, filter=is_empty)(partial(_enter, line))
        self._session: PromptSession[str] = PromptSession(
            _PROMPT, key_bindings=keys, erase_when_done=True, enable_suspend=True
        )
        # Only menus and toolbars need the cursor's position, which not every terminal reports.
        self._session.app.renderer.cpr_support = CPR_Support.NOT_SUPPORTED

    async def read(self) -> str | None:
        """None after Ctrl-D. A prompt that gets no line leaves no trace."""
        try:
            line = await self._session.prompt_async(handle_sigint=False)
        except EOFError:
            return None
        print(_PROMPT + printable(line), flush=True)
        return line

    def make_room(self) -> None:
        """Erases the prompt. It is drawn again when the event loop next has its turn."""
        if (app := self._session.app).is_running:
            app.renderer.erase()
            app.invalidate()


def _enter(line: str, event: KeyPressEvent) -> None:
    event.app.exit(result=line)
