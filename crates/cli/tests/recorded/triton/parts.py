import contextlib

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource


@triton.jit(noinline=True)
def double(cell):
    tl.store(cell, tl.load(cell) * 2)


@triton.jit
def outer(cell):
    double(cell)
    tl.store(cell + 1, 7.0)


@triton.jit
def broken(cell):
    tl.store(cell, tl.inline_asm_elementwise("nonsense $0, $1;", "=r,r", [tl.load(cell)], tl.float32, True, 1))


for kernel in (outer, broken):
    with contextlib.suppress(triton.runtime.errors.PTXASError):
        triton.compile(ASTSource(kernel, {"cell": "*fp32"}), target=GPUTarget("cuda", 90, 32))
