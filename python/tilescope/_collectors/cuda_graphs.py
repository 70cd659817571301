"""Notices the replay of a CUDA graph. The driver launches its kernels, and no Python code runs for them."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from .._hooks import around

if TYPE_CHECKING:
    from .._recording import Capture

MESSAGE = (
    "The script replayed a CUDA graph, so launches may be missing. "
    "A launch in a graph counts once, when the graph is recorded."
)


def _replay(capture: Capture, original: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    if capture.launches and "triton" in sys.modules:
        capture._writer.finding("missing-launches", MESSAGE)
    return original(*args, **kwargs)


def install(module: Any) -> None:
    around(module.CUDAGraph, "replay", _replay)
