"""A matrix product, a block of the result to a task. The compiler cuts each step to fit Left and Right."""

import tilescope.language as pl

SIZE = 512
HEIGHT, WIDTH, DEPTH = 128, 256, 256


@pl.jit
def matmul(
    a: pl.Tensor[[SIZE, SIZE], pl.FP32],
    b: pl.Tensor[[SIZE, SIZE], pl.FP32],
    c: pl.Out[pl.Tensor[[SIZE, SIZE], pl.FP32]],
):
    for left in pl.parallel(0, SIZE, WIDTH):
        for top in pl.parallel(0, SIZE, HEIGHT):
            with pl.at(level=pl.Level.CORE_GROUP, name_hint="block"):
                sums = pl.matmul(a[top : top + HEIGHT, 0:DEPTH], b[0:DEPTH, left : left + WIDTH])
                for k in pl.range(DEPTH, SIZE, DEPTH):
                    rows = a[top : top + HEIGHT, k : k + DEPTH]
                    sums = pl.matmul_acc(sums, rows, b[k : k + DEPTH, left : left + WIDTH])
                c[top : top + HEIGHT, left : left + WIDTH] = sums
    return c
