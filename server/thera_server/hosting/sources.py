"""Reads the settings from flags, THERA_* variables and a TOML file, in that order of precedence."""

import difflib
import os
import tomllib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_settings import BaseSettings, EnvSettingsSource, InitSettingsSource

from thera_server.errors import StartupError
from thera_server.settings import Settings
from thera_system.decoding import decode_text

CONFIG_VARIABLE = "THERA_CONFIG"
# These belong to clients and tests, which often share a shell with a server.
_OTHERS_VARIABLES = {
    *(f"THERA_{name}" for name in ("SERVER", "TOKEN", "CA", "INVITATION", "NAME", "THINK")),
    *(f"THERA_{name}" for name in ("RUNNER_TOKEN", "TOOLCHAINS")),
    *(f"THERA_MAX_{name}" for name in ("FILE_SIZE", "RECORD_SIZE", "NESTING")),
}
_TEST_PREFIX = "THERA_TEST_"

PATH_SETTINGS = frozenset(
    name for name, field in Settings.model_fields.items() if field.annotation in (Path, Path | None)
)


class _Variables(EnvSettingsSource):
    def prepare_field_value(self, name: str, field: object, text: Any, is_complex: bool) -> object:
        """Compose files pass unset variables as empty, and Windows leaves a carriage return."""
        return _locate(name, text.strip()) if text and text.strip() else None


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")


def variable_of(name: str) -> str:
    return "THERA_" + name.upper()


def load_settings(flags: Mapping[str, object], config: Path | None = None) -> Settings:
    """Raises StartupError, naming each wrong or unknown setting and where it was given."""
    if config is None and (named := os.environ.get(CONFIG_VARIABLE, "").strip()):
        config = Path(named)
    in_file = _read_file(config) if config else {}
    _refuse_unknown_variables()

    class Layered(Settings, BaseSettings, env_prefix="THERA_"):  # type: ignore[misc]
        @classmethod
        def settings_customise_sources(cls, *_: Any, **sources: Any) -> tuple[Any, ...]:
            return sources["init_settings"], _Variables(cls), InitSettingsSource(cls, in_file)

    def source_of(name: str) -> str:
        if name in flags:
            return flag_of(name)
        return variable_of(name) if name in _Variables(Layered)() else f"{name!r} in {config}"

    try:
        layered = Layered(**{name: _locate(name, value) for name, value in flags.items()})
    except ValidationError as error:
        raise StartupError(_explain(error, source_of)) from None
    return Settings.model_construct(**dict(layered))


def _explain(error: ValidationError, source_of: Callable[[str], str]) -> str:
    sentences: dict[str, str] = {}
    for problem in error.errors():
        reason = problem["msg"].removeprefix("Value error, ").removesuffix(".")
        if not problem["loc"]:
            sentences[reason] = f"{reason}."
            continue
        name, reason = str(problem["loc"][0]), reason[0].lower() + reason[1:]
        # A Redis URL may hold a password.
        value = "that" if name == "redis" else f"{problem['input']!r:.60}"
        sentences.setdefault(name, f"The value of {source_of(name)} cannot be {value}: {reason}.")
    return " ".join(sentences.values())


def _unknown(source: str, name: str, spell: Callable[[str], str]) -> StartupError:
    close = difflib.get_close_matches(name, Settings.model_fields, n=1)
    if close:
        return StartupError(f"The {source} is not a setting: did you mean {spell(close[0])}?")
    return StartupError(f"The {source} is not a setting: `thera serve --help` lists them.")


def _locate(name: str, value: object, folder: Path = Path()) -> Any:
    if name in PATH_SETTINGS and isinstance(value, str):
        return folder / os.path.expanduser(value)  # noqa: PTH111 (Path's raises on unknown users)
    return value


def _refuse_unknown_variables() -> None:
    """pydantic-settings would pass over a misspelled one in silence."""
    for variable in sorted(os.environ.keys() - {CONFIG_VARIABLE, *_OTHERS_VARIABLES}):
        name = variable.removeprefix("THERA_").lower()
        is_ours = variable.startswith("THERA_") and not variable.startswith(_TEST_PREFIX)
        if is_ours and name not in Settings.model_fields:
            raise _unknown(f"variable {variable}", name, variable_of)


def _read_file(path: Path) -> dict[str, object]:
    """The library's own reader takes only UTF-8, and would pass over a file that is missing."""
    values: dict[str, object] = {}
    for key, value in _read_toml(path).items():
        name, source = key.lower().replace("-", "_"), f"{key!r} in {path}"
        if isinstance(value, dict):
            raise StartupError(
                f"The key {source} is a table, but settings stand at the top of the file."
            )
        if name not in Settings.model_fields:
            raise _unknown(f"key {source}", name, str)
        if name in values:
            raise StartupError(f"The key {source} is set twice.")
        if isinstance(value, bool) and Settings.model_fields[name].annotation in (int, float):
            raise StartupError(f"The key {source} needs a number.")
        values[name] = _locate(name, value, path.parent)
    return values


def _read_toml(path: Path) -> dict[str, object]:
    try:
        text = decode_text(path.read_bytes())
        return tomllib.loads(text.replace("\r\n", "\n").replace("\r", "\n"))
    except OSError as error:
        raise StartupError(f"Cannot read the settings file {path}: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise StartupError(f"The file {path} is not valid TOML: {error}.") from None
