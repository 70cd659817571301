"""The results of Triton's autotuner."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from .._hooks import guarded
from .triton_values import plain

if TYPE_CHECKING:
    from .._recording import Capture


@guarded
def _record(capture: Capture, tuner: Any, seconds_before: float | None, timings_before: object) -> None:
    if not capture._wants(tuner.base_fn.__name__):
        return
    key = next(reversed(tuner.cache))
    seconds = getattr(tuner, "bench_time", None)
    was_timed = seconds is not seconds_before
    timings = getattr(tuner, "configs_timings", None)
    # If pruning leaves one configuration, nothing is timed, and the tuner still holds the previous key's timings.
    if timings is None or timings is timings_before:
        timings = {}
    fields = {
        "kernel_name": tuner.base_fn.__name__,
        "autotune_key": str(key),
        "best_config": str(tuner.cache[key]),
        "configs_timings": {str(config): times for config, times in timings.items()},
        "duration": seconds if was_timed and math.isfinite(seconds or 0) else None,
        "cache_hit": bool(timings) and not was_timed,
    }
    capture._writer.event("tuning", fields=plain(fields))


def tune(capture: Capture, original: Callable[..., Any], tuner: Any, /, *args: Any, **kwargs: Any) -> Any:
    keys_before = len(getattr(tuner, "cache", ()))
    seconds_before = getattr(tuner, "bench_time", None)
    timings_before = getattr(tuner, "configs_timings", None)
    try:
        return original(tuner, *args, **kwargs)
    finally:
        if len(getattr(tuner, "cache", ())) > keys_before:
            _record(capture, tuner, seconds_before, timings_before)
