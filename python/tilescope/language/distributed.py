"""PyPTO's `pld`: what a kernel does between ranks."""

from typing import Any

from .._kernels.words import Word


def __getattr__(name: str) -> Any:
    if name.startswith("_"):
        raise AttributeError(name)
    return Word(f"pld.{name}")
