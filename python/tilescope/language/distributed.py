"""PyPTO's `pld`. `tilescope run` interprets all of it. The compiler knows only `world_size()`, and names the rest."""

from typing import Any

from .._kernels.words import Word


def __getattr__(name: str) -> Any:
    if name.startswith("_"):
        raise AttributeError(name)
    return Word(f"pld.{name}")
