"""The language's own names, which Python only has to carry until a kernel is parsed."""

from __future__ import annotations

import math
import numbers
from functools import partialmethod
from typing import Any


class Word:
    """A name such as `pl.FP32`, or what indexing or calling one gives."""

    def __init__(self, spelling: str) -> None:
        self._spelling = spelling

    def __repr__(self) -> str:
        return self._spelling

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Word) and other._spelling == self._spelling

    def __hash__(self) -> int:
        return hash(self._spelling)

    def __getattr__(self, name: str) -> Word:
        if name.startswith("_"):
            raise AttributeError(name)
        return Word(f"{self}.{name}")

    def __getitem__(self, fields: Any) -> Word:
        items = fields if isinstance(fields, tuple) else (fields,)
        return Word(f"{self}[{', '.join(spelt(it) or '...' for it in items)}]")

    def _combined(self, sign: str, other: object, is_right: bool = False) -> Word:
        """An extent may be worked out from a `pl.dynamic`."""
        left, right = (spelt(other), self) if is_right else (self, spelt(other))
        return Word(f"({left} {sign} {right})")

    __add__, __radd__ = partialmethod(_combined, "+"), partialmethod(_combined, "+", is_right=True)
    __sub__, __rsub__ = partialmethod(_combined, "-"), partialmethod(_combined, "-", is_right=True)
    __mul__, __rmul__ = partialmethod(_combined, "*"), partialmethod(_combined, "*", is_right=True)
    __floordiv__ = partialmethod(_combined, "//")

    def __call__(self, *args: Any, **kwargs: Any) -> Word:
        name = self._spelling.rpartition(".")[2]
        if not (name[0].isupper() or name in ("split", "cross_core_slot")):
            raise RuntimeError(f"`{self}` has a meaning only in a `@pl.jit` function, which is parsed and never run.")
        given = [spelt(it) or "..." for it in args] + [f"{key}={spelt(it) or '...'}" for key, it in kwargs.items()]
        return Word(f"{self}({', '.join(given)})")


def spelt(value: object) -> str | None:
    """As Python source, if it is a constant that a kernel can use."""
    if value is None or isinstance(value, (bool, Word)):
        return repr(value)
    if isinstance(value, str):
        # An enum of strings would otherwise give its member's name.
        return ascii(str.__str__(value))
    if isinstance(value, numbers.Integral):
        return str(int(value))
    if isinstance(value, numbers.Real):
        return None if math.isnan(value) else repr(float(value)).replace("inf", "1e999")
    if isinstance(value, type) and value.__module__.endswith("language._types"):
        return f"pl.{value.__name__}"
    if isinstance(value, (list, tuple)):
        items = [spelt(it) for it in value]
        return None if None in items else f"[{', '.join(map(str, items))}]"
    if isinstance(value, dict):
        pairs = [(spelt(key), spelt(it)) for key, it in value.items()]
        return None if any(None in it for it in pairs) else "{" + ", ".join(f"{a}: {b}" for a, b in pairs) + "}"
    return None
