"""A TileLang kernel that runs on the CPU. It needs `pip install tilelang` and a C++ compiler."""

import sys

import tilelang
import tilelang.cpu.language as T
import torch

SIZE = int(sys.argv[1]) if len(sys.argv) > 1 else 128


@T.prim_func
def average(left: T.Tensor((SIZE,), "float32"), right: T.Tensor((SIZE,), "float32"), out: T.Tensor((SIZE,), "float32")):
    with T.Kernel(1):
        for i in T.serial(SIZE):
            out[i] = (left[i] + right[i]) * 0.5


left, right, out = torch.randn(SIZE), torch.randn(SIZE), torch.zeros(SIZE)
tilelang.compile(average, target="c", execution_backend="cython")(left, right, out)
torch.testing.assert_close(out, (left + right) / 2)
print("The result is right.")
