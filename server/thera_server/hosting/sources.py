"""Reads the settings from flags, THERA_* variables and a TOML file, in that order of precedence."""

import difflib
import os
import tomllib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from thera_server.errors import StartupError
from thera_server.settings import Settings
from thera_system.decoding import decode_text

CONFIG_VARIABLE = "THERA_CONFIG"
# These belong to clients and tests, which often share a shell with a server.
_OTHERS_VARIABLES = {
    *(f"THERA_{name}" for name in ("SERVER", "TOKEN", "CA", "INVITATION", "NAME", "THINK")),
    *(f"THERA_MAX_{name}" for name in ("FILE_SIZE", "RECORD_SIZE", "NESTING")),
}
_TEST_PREFIX = "THERA_TEST_"

PATH_SETTINGS = frozenset(
    name for name, field in Settings.model_fields.items() if field.annotation in (Path, Path | None)
)


@dataclass(frozen=True)
class _Given:
    name: str
    value: object
    source: str  # as the host wrote it


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")


def variable_of(name: str) -> str:
    return "THERA_" + name.upper()


def load_settings(
    flags: Mapping[str, object],
    config: Path | None = None,
    environment: Mapping[str, str] = os.environ,
) -> Settings:
    """Raises StartupError, naming each wrong or unknown setting and where it was given."""
    if config is None and (named := environment.get(CONFIG_VARIABLE, "").strip()):
        config = Path(named)
    layers = [
        *(_from_file(config) if config else ()),
        *_from_environment(environment),
        *(_Given(name, _locate(name, value), flag_of(name)) for name, value in flags.items()),
    ]
    given = {setting.name: setting for setting in layers}
    try:
        return Settings.model_validate({name: setting.value for name, setting in given.items()})
    except ValidationError as error:
        raise StartupError(_explain(error, given)) from None


def _explain(error: ValidationError, given: Mapping[str, _Given]) -> str:
    sentences: dict[object, str] = {}
    for problem in error.errors():
        reason = problem["msg"].removeprefix("Value error, ").removesuffix(".")
        if not problem["loc"]:
            sentences[reason] = f"{reason}."
            continue
        setting = given[str(problem["loc"][0])]
        # A Redis URL may hold a password.
        value = "that" if setting.name == "redis" else f"{problem['input']!r:.60}"
        reason = reason[0].lower() + reason[1:]
        sentences.setdefault(
            setting.name, f"The value of {setting.source} cannot be {value}: {reason}."
        )
    return " ".join(sentences.values())


def _unknown(source: str, name: str, spell: Callable[[str], str]) -> StartupError:
    close = difflib.get_close_matches(name, Settings.model_fields, n=1)
    if close:
        return StartupError(f"The {source} is not a setting: did you mean {spell(close[0])}?")
    return StartupError(f"The {source} is not a setting: `thera serve --help` lists them.")


def _locate(name: str, value: object, folder: Path = Path()) -> object:
    if name in PATH_SETTINGS and isinstance(value, str):
        return folder / os.path.expanduser(value)  # noqa: PTH111 (Path's raises on unknown users)
    return value


def _from_environment(environment: Mapping[str, str]) -> Iterator[_Given]:
    for variable, text in environment.items():
        if (
            not variable.startswith("THERA_")
            or variable.startswith(_TEST_PREFIX)
            or variable in (CONFIG_VARIABLE, *_OTHERS_VARIABLES)
        ):
            continue
        name = variable.removeprefix("THERA_").lower()
        if name not in Settings.model_fields:
            raise _unknown(f"variable {variable}", name, variable_of)
        # Compose files pass unset variables as empty, and Windows leaves a carriage return.
        if text := text.strip():
            yield _Given(name, _locate(name, text), variable)


def _from_file(path: Path) -> Iterator[_Given]:
    seen = set()
    for key, value in _read_toml(path).items():
        name, source = key.lower().replace("-", "_"), f"{key!r} in {path}"
        if isinstance(value, dict):
            raise StartupError(
                f"The key {source} is a table, but settings stand at the top of the file."
            )
        if name not in Settings.model_fields:
            raise _unknown(f"key {source}", name, str)
        if name in seen:
            raise StartupError(f"The key {source} is set twice.")
        if isinstance(value, bool) and Settings.model_fields[name].annotation in (int, float):
            raise StartupError(f"The key {source} needs a number.")
        seen.add(name)
        yield _Given(name, _locate(name, value, path.parent), source)


def _read_toml(path: Path) -> dict[str, object]:
    try:
        text = decode_text(path.read_bytes())
        return tomllib.loads(text.replace("\r\n", "\n").replace("\r", "\n"))
    except OSError as error:
        raise StartupError(f"Cannot read the settings file {path}: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise StartupError(f"The file {path} is not valid TOML: {error}.") from None
