"""Gives a command a flag for each setting."""

import inspect
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Annotated, Any, TypeVar, get_origin

import typer
from pydantic.fields import FieldInfo

from thera_server.errors import Refused, StartupError
from thera_server.hosting.sources import (
    CONFIG_VARIABLE,
    PATH_SETTINGS,
    flag_of,
    load_settings,
)
from thera_server.limits import Limits
from thera_server.settings import Settings

_Result = TypeVar("_Result")

HOSTING = tuple(name for name in Settings.model_fields if name not in Limits.model_fields)
LIMITS = tuple(Limits.model_fields)

_PLACEHOLDERS = {
    "listen": "HOST:PORT",
    "web": "HOST:PORT",
    "metrics": "HOST:PORT",
    "redis": "URL",
    "data": "DIR",
    "replicas": "N",
    "runners": "N",
    "organisers": "NAME",
    "games": "GAME",
    "trusted_proxies": "NETWORK",
    "allowed_origins": "ORIGIN",
    "frame_ancestors": "ORIGIN",
}


def with_settings(
    names: Iterable[str], report_as: type[Exception]
) -> Callable[[Callable[..., _Result]], Callable[..., _Result]]:
    """Gives a command --config and a flag for each name, and passes it `settings` for them.

    The server's errors leave the command as `report_as`, with the same sentence.
    """
    names = tuple(names)

    def decorate(command: Callable[..., _Result]) -> Callable[..., _Result]:
        def run(config: Path | None, **arguments: Any) -> _Result:
            flags = {name: arguments.pop(name) for name in names}
            given = {name: value for name, value in flags.items() if value not in (None, [])}
            try:
                return command(settings=load_settings(given, config), **arguments)
            except (StartupError, Refused) as error:
                raise report_as(str(error)) from None

        own = inspect.signature(command).parameters.values()
        config = typer.Option(
            "--config", metavar="FILE", help=f"A TOML file of settings. Or set {CONFIG_VARIABLE}."
        )
        parameters = [
            *(parameter for parameter in own if parameter.name != "settings"),
            _parameter("config", Path | None, config),
            *(_flag(name) for name in names),
        ]
        run.__name__, run.__doc__ = command.__name__, command.__doc__
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return decorate


def _parameter(name: str, kind: object, option: object) -> inspect.Parameter:
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[kind, option]
    )


def _flag(name: str) -> inspect.Parameter:
    field = Settings.model_fields[name]
    kind: object = list[str] | None if get_origin(field.annotation) is tuple else str | None
    spelling = flag_of(name)
    if field.annotation is bool:
        kind, spelling = bool | None, f"{spelling}/{flag_of('no_' + name)}"
    default = default_of(field)
    option = typer.Option(
        spelling,
        metavar=placeholder_of(name) or None,
        help=f"{field.description} Default: {default}." if default else field.description,
        show_default=False,
        rich_help_panel="Limits" if name in LIMITS else None,
    )
    return _parameter(name, kind, option)


def placeholder_of(name: str) -> str:
    annotation = Settings.model_fields[name].annotation
    if name in _PLACEHOLDERS:
        return _PLACEHOLDERS[name]
    if name in PATH_SETTINGS:
        return "FILE"
    if annotation is bool:
        return ""
    return "N" if annotation in (int, float) else "WORD"


def default_of(field: FieldInfo) -> str:
    match field.default:
        case None | ():
            return ""
        case bool(on):
            return str(on).lower()
        case float(number) if number.is_integer():
            return str(int(number))
    return str(field.default)
