"""Kernels with one fault each, and their clean twins. The argument is a target, such as 80 or gfx942."""

import sys

import torch
import triton
import triton.language as tl
from no_gpu import pretend


@triton.jit
def halve(values, count, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    loaded = tl.load(values + at, mask=at < count)
    tl.store(values + at, loaded * 0.5, mask=at < count)


@triton.jit
def fetch(pointers):
    return tl.load(pointers)


@triton.jit
def product(left, right, out, steps, SIDE: tl.constexpr, PRECISION: tl.constexpr):
    at = tl.arange(0, SIDE)[:, None] * SIDE + tl.arange(0, SIDE)[None, :]
    total = tl.zeros((SIDE, SIDE), tl.float32)
    for step in range(steps):
        a = fetch(left + step * SIDE * SIDE + at)
        b = tl.load(right + step * SIDE * SIDE + at)
        total = tl.dot(a, b, total, input_precision=PRECISION)
    tl.store(out + at, total)


@triton.jit
def flip(tiles, steps, SIDE: tl.constexpr):
    at = tl.arange(0, SIDE)[:, None] * SIDE + tl.arange(0, SIDE)[None, :]
    for step in range(steps):
        tile = tl.load(tiles + step * SIDE * SIDE + at)
        tl.store(tiles + step * SIDE * SIDE + at, tl.trans(tile))


@triton.jit
def squares(rows, steps, WIDTH: tl.constexpr):
    at = tl.arange(0, WIDTH)
    total = tl.zeros((WIDTH,), tl.float32)
    for step in range(steps):
        row = tl.load(rows + step * WIDTH + at)
        total += row * row
    tl.store(rows + at, total)


target = int(sys.argv[1]) if sys.argv[1].isdigit() else sys.argv[1]
pretend(target)
x = torch.zeros(16)
halve[(1,)](x, 1024, BLOCK=1024)
halve[(1,)](x, 1001, BLOCK=1024)
halve[(1,)](x, 1001, BLOCK=128)
product[(1,)](x.half(), x.half(), x, 5, SIDE=32, PRECISION="tf32")
flip[(1,)](x, 5, SIDE=32)
if target == 80:
    product[(1,)](x, x, x, 5, SIDE=16, PRECISION="ieee", num_warps=2, num_stages=1)
    squares[(1,)](x, 5, WIDTH=4096, maxnreg=32)
else:
    squares[(1,)](x, 5, WIDTH=16384, waves_per_eu=8)
