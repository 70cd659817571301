"""Arrays that share memory, given to a kernel from Python."""

KERNEL = """
import pypto.language as pl

@pl.jit
def subtract(a: pl.Tensor, b: pl.Tensor, out: pl.Out[pl.Tensor]):
    with pl.at(level=pl.Level.CORE_GROUP):
        out[:] = pl.neg(b)
    with pl.at(level=pl.Level.CORE_GROUP):
        out[:] = pl.add(out, a)
    return out

def is_refused(*arrays):
    try:
        subtract(*arrays)
    except ValueError as error:
        return "`a` and `out` share memory" in str(error)
    return False
"""

CALLS = """
whole, ones = library.ones((32, 16), dtype=library.float32), library.ones((16, 16), dtype=library.float32)
assert is_refused(whole[:16], ones, whole[:16])
assert is_refused(whole[8:24], ones, whole[:16])
assert is_refused(whole[:16].T, ones, whole[:16])
assert (whole == 1).all()
assert not is_refused(whole[16:], whole[16:], whole[:16])
assert (whole[:16] == 0).all() and (whole[16:] == 1).all()
"""


def test_an_input_may_share_memory_with_an_input_but_not_with_an_output(lab):
    for number, imports in enumerate(
        [
            "import numpy as library",
            "import numpy, torch as library",
            "import sys; sys.modules['numpy'] = None; import torch as library",
        ]
    ):
        lab.write("script.py", imports + "\n", KERNEL, CALLS)
        lab.capture("--host", "script.py", out=f"out{number}")
