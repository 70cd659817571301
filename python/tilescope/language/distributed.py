"""PyPTO's `pld`. Only `world_size()` has a meaning here; a collective is refused by name when it is compiled."""

from typing import Any

from .._kernels.words import Word


def __getattr__(name: str) -> Any:
    if name.startswith("_"):
        raise AttributeError(name)
    return Word(f"pld.{name}")
