import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource


@triton.jit
def double(values, SIZE: tl.constexpr):
    at = values + tl.arange(0, SIZE)
    tl.store(at, tl.load(at) * 2)


@triton.jit
def clear(values, SIZE: tl.constexpr):
    tl.store(values + tl.arange(0, SIZE), 0.0)


for kernel, size in [(double, 32), (double, 64), (clear, 32)]:
    source = ASTSource(kernel, {"values": "*fp32", "SIZE": "constexpr"}, {"SIZE": size})
    triton.compile(source, target=GPUTarget("cuda", 80, 32))
