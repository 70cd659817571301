"""Calls from Python: what stays between them, and what may not."""

from test_language import BLEND, hosted

CHILDREN = """
import os, pathlib

def descendants(process=None):
    listed = pathlib.Path(f"/proc/{process or os.getpid()}/task").glob("*/children")
    children = [int(child) for file in listed for child in file.read_text().split()]
    return {*children, *(grandchild for child in children for grandchild in descendants(child))}
"""

PICK = """
@pl.jit
def put(x: pl.Tensor[[1, 16], pl.FP32], row: pl.Scalar[pl.INT32], y: pl.InOut[pl.Tensor[[4, 16], pl.FP32]]):
    with pl.at(level=pl.Level.CORE_GROUP):
        y[row : row + 1, :] = pl.add(y[row : row + 1, :], x)
    return y
"""


def test_a_warm_call_starts_no_process_and_its_timeline_is_saved_by_the_end(lab):
    hosted(
        lab,
        CHILDREN,
        """
        @pl.jit
        def count(trips: pl.Scalar[pl.INT32], y: pl.InOut[pl.Tensor[[1, 16], pl.FP32]]):
            for trip in pl.range(trips):
                with pl.at(level=pl.Level.CORE_GROUP):
                    y[:] = pl.add(y, 1.0)
            return y

        y, config = torch.zeros(1, 16), RunConfig(save_kernels_dir="build")
        count(1, y, config=config)
        warm = descendants()
        for trips in range(2, 21):
            count(trips, y, config=config)
        assert (y == 210).all() and len(warm) == 2 and descendants() == warm
        """,
    )
    assert lab.ask("deps", "build")["runs"][0]["tasks"] == 20


def test_a_kernel_that_fails_or_is_killed_leaves_python_and_its_arrays_as_they_were(lab):
    hosted(
        lab,
        CHILDREN,
        PICK,
        """
        import signal
        from pypto.runtime import KernelError

        x, y = torch.ones(1, 16), torch.zeros(4, 16)
        put(x, 1, y)
        with pytest.raises(KernelError, match=r"script.py:\\d+: it reaches indices 4 to 4 on axis 0 of `y`"):
            put(x, 4, y)
        put(x, 1, y)
        for _ in range(2):
            os.kill(max(descendants()), signal.SIGSEGV)
            with pytest.raises(KernelError, match="stopped"):
                put(x, 2, y)
            put(x, 3, y)
        assert y[:, 0].tolist() == [0, 2, 0, 2]
        """,
    )


def test_threads_and_forked_processes_do_not_see_each_others_arguments(lab):
    hosted(
        lab,
        BLEND,
        """
        import concurrent.futures, os

        def check(seed):
            for step in range(30):
                a = numpy.full((8 + seed % 2 * 8, 16), seed * 100 + step, "float32")
                blend(a, numpy.ones_like(a), out := numpy.zeros_like(a))
                assert (out == 3 * a + 1).all()

        check(0)
        child = os.fork()
        if child == 0:
            try:
                check(2)
                os._exit(0)
            finally:
                os._exit(1)
        list(concurrent.futures.ThreadPoolExecutor(4).map(check, range(4, 8)))
        assert os.waitpid(child, 0)[1] == 0
        """,
    )


def test_few_processes_stay_however_many_shapes_are_called(lab):
    hosted(
        lab,
        CHILDREN,
        BLEND,
        """
        for rows in [*range(1, 12), 1]:
            a = torch.randn(rows, 16)
            blend(a, a, out := torch.zeros_like(a))
            torch.testing.assert_close(out, 4 * a * a)
        assert len(descendants()) == 16
        """,
    )


def test_a_shape_may_depend_on_a_scalar(lab):
    hosted(
        lab,
        """
        @pl.jit
        def head(x: pl.Tensor, rows: pl.Scalar[pl.INDEX], y: pl.Out[pl.Tensor]):
            with pl.at(level=pl.Level.CORE_GROUP):
                y[0:rows, :] = pl.neg(x[0:rows, :])
            return y

        x = torch.randn(16, 16)
        for rows in (8, 3, 8):
            head(x, rows, y := torch.zeros_like(x))
            assert (y[:rows] == -x[:rows]).all() and not y[rows:].any()
        """,
    )


def test_scalars_come_as_any_library_has_them(lab):
    hosted(
        lab,
        PICK,
        """
        import ctypes
        from pypto.runtime import KernelError, KernelWarning

        @pl.jit
        def scale(x: pl.Tensor, by: pl.Scalar[pl.FP16], y: pl.Out[pl.Tensor]):
            with pl.at(level=pl.Level.CORE_GROUP):
                y[:] = pl.mul(x, by)
            return y

        x, y = torch.ones(2, 1, 16, dtype=torch.float16)
        for by in (1.5, numpy.float32(1.5), torch.tensor(1.5), ctypes.c_float(1.5), ctypes.c_uint16(0x3E00)):
            scale(x, by, y.zero_())
            assert (y == 1.5).all()
        scale(x, float("-inf"), y)
        assert (y == float("-inf")).all()
        scale(x, -0.0, y)
        assert y.signbit().all() and (y == 0).all()

        x, y = torch.ones(1, 16), torch.zeros(4, 16)
        put.compile(row=pl.RUNTIME)(x, ctypes.c_int32(2), y)
        with pytest.warns(KernelWarning, match="PyPTO would keep the 0"):
            put.compile(row=0)(x, 3, y)
        with pytest.raises(KernelError, match="`row`"):
            put(x, 1.5, y)
        assert y[:, 0].tolist() == [0, 0, 1, 1]

        x, y = torch.ones(2, 1, 16, dtype=torch.float16)
        with pytest.warns(KernelWarning, match="PyPTO would keep the 2.5"):
            scale.compile(x, 2.5, y)(x, 3.0, y)
        """,
    )


def test_outputs_that_are_left_out_are_returned_and_read_only_ones_refused(lab):
    hosted(
        lab,
        """
        @pl.jit
        def narrow(y: pl.Out[pl.Tensor[[8, 16], pl.BF16]], x: pl.Tensor[[8, 16], pl.FP32]):
            made = pl.create_tensor([8, 16], dtype=pl.FP32)
            with pl.at(level=pl.Level.CORE_GROUP):
                y[:] = pl.cast(x, pl.BF16, mode="rint")
                made[:] = pl.neg(x)
            return y, made

        x = torch.randn(8, 16)
        y, made = narrow.compile()(x)
        assert y.equal(x.bfloat16()) and made.equal(-x)
        y, made = narrow(x=x.numpy().astype(">f4"))
        assert (y == x.bfloat16().float().numpy()).all() and (made == -x.numpy()).all()
        """,
        BLEND,
        """
        frozen = numpy.frombuffer(bytes(512), "float32").reshape(8, 16)
        with pytest.raises(ValueError, match="`out` is read-only"):
            blend(x.numpy(), x.numpy(), frozen)
        with pytest.raises(ValueError, match="broadcast"):
            blend(x, x, torch.zeros(1, 16).expand(8, 16))
        """,
    )


def test_products_of_each_type_and_any_size_are_those_of_pytorch(lab):
    hosted(
        lab,
        """
        @pl.jit
        def product(a: pl.Tensor, b: pl.Tensor, turned: pl.Tensor, c: pl.Out[pl.Tensor], d: pl.Out[pl.Tensor]):
            with pl.at(level=pl.Level.CORE_GROUP):
                c[:] = pl.matmul(a, b, out_dtype=c.dtype)
            with pl.at(level=pl.Level.CORE_GROUP):
                d[:] = pl.matmul(a, turned, b_trans=True, out_dtype=c.dtype)

        torch.manual_seed(0)
        for dtype in (torch.float32, torch.float16, torch.bfloat16, torch.int8):
            for rows, depth, columns in [(21, 288, 80), (144, 32, 32), (16, 2080, 32)]:
                # Sums of whole numbers are exact in any order. Those of INT8 pass 2^24.
                low, high = (-128, -100) if dtype == torch.int8 else (-9, 9)
                a, b = torch.randint(low, high, (rows, depth)), torch.randint(low, high, (depth, columns))
                c, d = torch.zeros(2, rows, columns, dtype=torch.int32 if dtype == torch.int8 else torch.float32)
                product(a.to(dtype), b.to(dtype), b.T.to(dtype), c, d)
                assert c.long().equal(a @ b) and d.long().equal(a @ b), (dtype, rows)
        """,
    )
