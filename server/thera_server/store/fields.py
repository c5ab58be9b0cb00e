"""Reading stored JSON objects."""

from collections.abc import Mapping
from typing import Any


def known_fields(kind: Any, stored: Mapping[str, Any]) -> dict[str, Any]:
    """Those of a dataclass. In a rolling upgrade, newer nodes may have written more."""
    return {name: value for name, value in stored.items() if name in kind.__dataclass_fields__}
