"""How engines are compiled by numba. Compiled code may not allocate: it has no reference counts."""

import hashlib
import inspect
from collections.abc import Callable
from functools import cache, wraps
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.extending import overload

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "fastmath": True}
_numba: Any = numba
_overload: Any = overload


def _internal(function: Function, **options: Any) -> Function:
    # An overload is compiled once for all integers, where `njit` would compile it again for
    # every constant that it is passed.
    _overload(function, jit_options=_OPTIONS | options)(wraps(function)(lambda *_: function))
    return function


def inlined(function: Function) -> Function:
    """Let compiled code use a function, which becomes part of its callers."""
    return _internal(function, forceinline=True)


def called(function: Function) -> Function:
    """Let compiled code use a function that is too large to inline."""
    return _internal(function)


def compiled(*signature: Any) -> Callable[[Function], Function]:
    """Compile a function for Python to call. It is cached on disk and runs without the GIL.

    With a signature it is compiled at once. A recursive function needs one: numba cannot load
    from its cache a recursion that passes through two specialisations.
    """

    def decorate(function: Function) -> Function:
        # numba notices a change only in the function's own file, not in those that it calls.
        # It names cache files after the qualified name, so this ties them to the whole engine.
        digest = _digest(Path(inspect.getfile(function)).parent)
        function.__qualname__ = f"v{digest}.{function.__name__}"
        options = _OPTIONS | {"nogil": True, "no_cfunc_wrapper": True}
        try:
            return cast("Function", _numba.njit(*signature, cache=True, **options)(function))
        except RuntimeError:  # No folder can be written to, so every start compiles.
            return cast("Function", _numba.njit(*signature, **options)(function))

    return decorate


def is_cached(load: Callable[[], object]) -> bool:
    """Whether `load` needs nothing compiled. It is stopped at the first function that does."""
    try:
        with event.install_listener("numba:compile", _Refusal()):
            load()
    except _NotCached:
        return False
    return True


class _NotCached(BaseException):
    """Not an `Exception`, which numba would catch and report as its own."""


class _Refusal(event.Listener):
    def on_start(self, _: object) -> None:
        raise _NotCached

    def on_end(self, _: object) -> None:
        pass


@cache
def _digest(folder: Path) -> str:
    """Training, in a folder inside its engine's, depends on both. An engine depends on its own."""
    folders = [each for each in (folder, folder.parent) if each != Path(__file__).parent]
    sources = b"".join(path.read_bytes() for each in folders for path in sorted(each.glob("*.py")))
    return hashlib.sha256(sources).hexdigest()[:12]
