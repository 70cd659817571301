"""Notices when Inductor launches a kernel without asking Triton, so that the launch is not recorded."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from .._hooks import around, guarded
from . import triton_launches

if TYPE_CHECKING:
    from .._recording import Capture

MESSAGE = (
    "Inductor launched kernels without Triton's launch hooks, so those launches are missing. "
    "It does so with its static launcher, and with a Triton older than 3.5."
)


@guarded
def _note_unseen_launch(capture: Capture, autotuner: Any) -> None:
    if capture.launches and capture._wants(autotuner.fn.__name__):
        capture._writer.finding("missing-launches", MESSAGE)


def _run(capture: Capture, original: Callable[..., Any], autotuner: Any, /, *args: Any, **kwargs: Any) -> Any:
    seen_before = triton_launches.thread.seen
    result = original(autotuner, *args, **kwargs)
    if triton_launches.thread.seen == seen_before:
        _note_unseen_launch(capture, autotuner)
    return result


def install(module: Any) -> None:
    around(module.CachingAutotuner, "run", _run)
