"""Reading stored JSON objects."""

from collections.abc import Mapping
from typing import Any


def known_fields(kind: Any, stored: Mapping[str, Any]) -> dict[str, Any]:
    """The stored fields that a dataclass has, so that a new field needs no new format."""
    return {name: value for name, value in stored.items() if name in kind.__dataclass_fields__}
