"""Prints the seconds that TileLang takes to build a tiled matmul for the CPU (`c`), or to lower one for `cuda`."""

import sys
import time

import tilelang
import tilelang.language as T
from tvm.target import Target

tilelang.disable_cache()


def matrix(dtype: str) -> object:
    return T.Tensor((256, 256), dtype)


def for_cuda(left: matrix("float16"), right: matrix("float16"), out: matrix("float16")):
    with T.Kernel(4, 4, threads=128) as (column, row):
        a, b = T.alloc_shared((64, 32), "float16"), T.alloc_shared((32, 64), "float16")
        total = T.alloc_fragment((64, 64), "float32")
        T.clear(total)
        for step in T.Pipelined(8, num_stages=2):
            T.copy(left[row * 64, step * 32], a)
            T.copy(right[step * 32, column * 64], b)
            T.gemm(a, b, total)
        T.copy(total, out[row * 64, column * 64])


def for_cpu(left: matrix("float32"), right: matrix("float32"), out: matrix("float32")):
    with T.Kernel(4, 4) as (column, row):
        for i, j, k in T.grid(64, 64, 256):
            out[row * 64 + i, column * 64 + j] += left[row * 64 + i, k] * right[k, column * 64 + j]


began = time.perf_counter()
if sys.argv[1] == "c":
    tilelang.compile(T.prim_func(for_cpu), target="c", execution_backend="cython")
else:
    with Target({"kind": "cuda", "arch": "sm_80"}) as target:
        tilelang.lower(T.prim_func(for_cuda), target=target)
print(time.perf_counter() - began, file=sys.stderr)
