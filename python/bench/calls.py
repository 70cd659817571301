"""Times whole warm calls from Python beside NumPy and PyTorch, and prints each row as JSON: a title and seconds."""

import json
import time
import timeit
from collections.abc import Callable
from typing import Any

import called_kernels
import numpy
import torch

SIZE = 2048


def least_seconds(work: Callable[[], object], number: int = 1) -> float:
    work()
    # Another library's threads spin for a while after their work.
    time.sleep(0.5)
    return min(timeit.repeat(work, number=number, repeat=7)) / number


def report(title: str, own: float, peer_name: str, peer: float) -> None:
    print(json.dumps({"title": title, "own": own, "peer_name": peer_name, "peer": peer}), flush=True)


def time_tiny_call() -> None:
    x, y = numpy.ones((2, 16, 64), "float32")
    own = least_seconds(lambda: called_kernels.double(x, y), 200)
    report("A tiny kernel", own, "NumPy", least_seconds(lambda: numpy.add(x, x, out=y), 200))


def time_product(dtype: torch.dtype) -> None:
    a, b = (torch.rand(2, SIZE, SIZE) * 16 - 8).to(dtype)
    c = torch.zeros(SIZE, SIZE, dtype=torch.int32 if dtype == torch.int8 else torch.float32)
    own = least_seconds(lambda: called_kernels.matmul(a, b, c))
    title = f"Matmul of {SIZE}², {str(dtype).removeprefix('torch.')}"
    if dtype == torch.float32:
        report(title, own, "NumPy", least_seconds(lambda: a.numpy() @ b.numpy()))
    # This is how a reference gets sums of the same precision.
    report(title, own, "PyTorch, in float32", least_seconds(lambda: a.float() @ b.float()))


def time_tasks(kernel: Any, title: str, shape_for: Callable[[int], tuple[int, int]]) -> None:
    """Passing a task between two cores can cost twice as much for seconds on end, so the sizes are timed in pairs."""
    few, many = (numpy.ones((2, *shape_for(count)), "float32") for count in (30_000, 300_000))
    pairs = []
    for _ in range(7):
        pairs.append((least_seconds(lambda: kernel(*many)), least_seconds(lambda: kernel(*few))))
    pairs.sort(key=lambda pair: pair[0] / pair[1])
    of_many, of_few = pairs[len(pairs) // 2]
    report(f"300,000 tasks, {title}", of_many, "30,000 tasks", of_few)


time_tiny_call()
for each in (torch.float32, torch.float16, torch.bfloat16, torch.int8):
    time_product(each)
time_tasks(called_kernels.by_rows, "a row each", lambda count: (count, 8))
time_tasks(called_kernels.by_columns, "8 columns each", lambda count: (2, 8 * count))
