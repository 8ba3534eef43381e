"""Message classes by name. Some message packages are optional."""

from __future__ import annotations

import importlib
from functools import cache
from typing import Any


@cache
def message_class(name: str) -> Any:
    """The class of "package/Type" or "package/msg/Type"; None when the package is absent."""
    try:
        module = importlib.import_module(f"{name.partition('/')[0]}.msg")
    except ImportError:
        return None
    return getattr(module, name.rpartition("/")[2], None)


def new(name: str) -> Any:
    return message_class(name)()
