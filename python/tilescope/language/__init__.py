"""PyPTO's kernel language: `import tilescope.language as pl`.

A kernel is parsed, and never run by Python. An operation is only a name here; `_operations.pyi` has its signature.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .._kernels.jit import JITFunction as JITFunction
from .._kernels.jit import function as function
from .._kernels.jit import inline as inline
from .._kernels.jit import jit as jit
from .._kernels.sources import program as program
from .._kernels.words import Word as _Word
from ._types import *  # noqa: F403

if TYPE_CHECKING:
    from ._operations import *  # noqa: F403
    from ._statements import *  # noqa: F403


def __getattr__(name: str) -> Any:
    if name.startswith("_"):
        raise AttributeError(name)
    return _Word(f"pl.{name}")
