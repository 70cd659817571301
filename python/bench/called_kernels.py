"""The kernels that `calls.py` times."""

# mypy: ignore-errors
import tilescope.language as pl

HEIGHT, WIDTH, DEPTH = 128, 256, 256


@pl.jit
def double(x: pl.Tensor, y: pl.Out[pl.Tensor]):
    with pl.at(level=pl.Level.CORE_GROUP):
        y[:] = pl.add(x, x)
    return y


@pl.jit
def matmul(a: pl.Tensor, b: pl.Tensor, c: pl.Out[pl.Tensor]):
    size = pl.tensor.dim(a, 0)
    for left in pl.parallel(0, size, WIDTH):
        for top in pl.parallel(0, size, HEIGHT):
            with pl.at(level=pl.Level.CORE_GROUP):
                sums = pl.matmul(a[top : top + HEIGHT, 0:DEPTH], b[0:DEPTH, left : left + WIDTH], out_dtype=c.dtype)
                for k in pl.range(DEPTH, size, DEPTH):
                    rows = a[top : top + HEIGHT, k : k + DEPTH]
                    sums = pl.matmul_acc(sums, rows, b[k : k + DEPTH, left : left + WIDTH])
                c[top : top + HEIGHT, left : left + WIDTH] = sums
    return c


@pl.jit
def by_rows(x: pl.Tensor, y: pl.Out[pl.Tensor]):
    for row in pl.parallel(pl.tensor.dim(x, 0)):
        with pl.at(level=pl.Level.CORE_GROUP):
            y[row : row + 1, :] = pl.neg(x[row : row + 1, :])
    return y


@pl.jit
def by_columns(x: pl.Tensor, y: pl.Out[pl.Tensor]):
    for left in pl.parallel(0, pl.tensor.dim(x, 1), 8):
        with pl.at(level=pl.Level.CORE_GROUP):
            y[:, left : left + 8] = pl.neg(x[:, left : left + 8])
    return y
