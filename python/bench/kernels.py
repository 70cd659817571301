"""Prints NumPy's least time in seconds for one of `examples/kernels`, on inputs of the given size."""

import sys
import timeit
from collections.abc import Callable

import numpy

name, rows, width = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
x, y = numpy.random.default_rng(0).uniform(-1, 1, (2, rows, width)).astype("float32")


def softmax() -> object:
    weights = numpy.exp(x - x.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)


KERNELS: dict[str, Callable[[], object]] = {
    "softmax": softmax,
    "rms_norm": lambda: x * (1 / numpy.sqrt((x * x).mean(axis=1, keepdims=True) + 1e-6)) * y[:1],
    "swiglu": lambda: x / (numpy.exp(-x) + 1) * y,
    "matmul": lambda: x @ y,
}
print(min(timeit.repeat(KERNELS[name], number=1, repeat=5)))
