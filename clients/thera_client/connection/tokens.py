"""Saved tokens: a file for each server and name, which only its owner can read.

    CONFIG/thera/tokens/HOST_PORT/NAME.json    {"format": 1, "token": "..."}
    CONFIG/thera/tokens/HOST_PORT/NAME.next    the same, while that token is being replaced

A token is saved before a server hears of it, so a crash cannot lose one. Files appear whole, and
of processes that make the same file at once the first wins, so there are no locks.
"""

import json
import os
import re
import secrets
import tempfile
from collections.abc import Container, Sequence
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

from platformdirs import user_config_path

from thera_client.connection.addresses import Address
from thera_client.errors import TheraError

FORMAT = 1
TOKEN = re.compile(r"[!-~]{1,1024}")
"""What can travel as metadata. The server is the judge of the rest."""

_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?")


def new_token() -> str:
    return secrets.token_hex(32)


class SavedTokens:
    """The tokens for one server, under each of its addresses."""

    def __init__(self, addresses: Sequence[Address]) -> None:
        # On macOS platformdirs has not always heeded this variable.
        chosen = os.environ.get("XDG_CONFIG_HOME", "").strip()
        config = Path(chosen, "thera") if chosen else user_config_path("thera", appauthor=False)
        self._folders = sorted({config / "tokens" / _folder_name(each) for each in addresses})

    def find(self, name: str) -> list[str]:
        """Every token that may be this name's."""
        paths = [*self._paths(name, ".json"), *self._paths(name, ".next")]
        return list(dict.fromkeys(filter(None, map(_read, paths))))

    def first(self, name: str) -> str:
        """The token to register this name with."""
        return next(iter(self.find(name)), None) or _claim(self._paths(name, ".json")[0])

    def successor(self, name: str) -> str:
        """The token to replace this name's with."""
        return _claim(self._paths(name, ".next")[0])

    def supersede(self, old: str, new: str) -> None:
        """Note a replacement, under every name by which the old token was saved."""
        for path in (path for folder in self._folders for path in folder.glob("*.json")):
            with suppress(TheraError):  # another player's damaged file
                if _read(path) == old:
                    _write(path, new, replace=True)

    def confirm(self, name: str, token: str, refused: Container[str]) -> None:
        """Note that the server knows the name by this token.

        Only a token that it has refused is overwritten: any other may be newer than this one.
        """
        for path in self._paths(name, ".json"):
            saved = _read(path)
            if saved is None or (saved != token and saved in refused):
                _write(path, token, replace=saved is not None)
        for path in self._paths(name, ".next"):
            if _read(path) == token:
                path.unlink(missing_ok=True)

    def _paths(self, name: str, suffix: str) -> list[Path]:
        stem = quote(name.lower()[:64], safe="", errors="replace")
        if _WINDOWS_DEVICE.fullmatch(stem):
            stem = f"_{stem}"
        return [folder / f"{stem}{suffix}" for folder in self._folders]


def _folder_name(address: Address) -> str:
    # The scheme is left out, so that players keep their names when a host turns TLS on.
    return f"{'localhost' if address.is_local else quote(address.host, safe='')}_{address.port}"


def _claim(path: Path) -> str:
    while not (token := _read(path)):
        _write(path, new_token(), replace=False)
    return token


def _read(path: Path) -> str | None:
    try:
        saved = json.loads(path.read_bytes())
        if saved["format"] > FORMAT:
            raise TheraError(
                "BAD_SETTING", f"The file {path} was written by a newer Thera: upgrade."
            )
        if TOKEN.fullmatch(saved["token"]):
            return str(saved["token"])
    except (FileNotFoundError, NotADirectoryError):
        if not path.is_symlink():
            return None
    except (ValueError, KeyError, TypeError, RecursionError):
        pass
    raise TheraError("BAD_SETTING", f"The saved token in {path} is damaged: mend or delete it.")


def _write(path: Path, token: str, *, replace: bool) -> None:
    path.parent.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    path.parent.mkdir(mode=0o700, exist_ok=True)
    descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=".")  # mode 0600
    draft = Path(name)
    try:
        with os.fdopen(descriptor, "w", encoding="ascii") as file:
            print(json.dumps({"format": FORMAT, "token": token}), file=file, flush=True)
            os.fsync(descriptor)
        if replace:
            draft.replace(path)
        else:
            _publish(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def _publish(draft: Path, path: Path) -> None:
    """Give the draft its name, unless another process was first."""
    try:
        os.link(draft, path)
    except OSError:
        if not path.exists():  # a file system without hard links
            draft.rename(path)
