"""The kernel-writing API, on real PyTorch and NumPy."""

import sys

import pytest
from conftest import BINARY, ROOT, codes

IMPORTS = """
import numpy, pytest, torch
import pypto.language as pl
from pypto.runtime import RunConfig
"""

BLEND = """
@pl.jit
def blend(a: pl.Tensor, b: pl.Tensor, out: pl.Out[pl.Tensor]):
    with pl.at(level=pl.Level.CORE_GROUP):
        total = pl.add(a, b)
        for step in pl.range(2):
            total = pl.add(total, a)
        out[:] = pl.mul(total, b)
    return out
"""

SQUARE = "pl.Tensor[[16, 16], pl.FP32]"


def hosted(lab, *texts, **options):
    lab.write("script.py", IMPORTS, *texts)
    return lab.capture("--host", "script.py", **options)


def test_a_call_is_specialised_and_cached_by_shape_and_type(lab):
    hosted(
        lab,
        BLEND,
        """
        for shape, dtype in [((16, 32), torch.float32), ((16, 32), torch.bfloat16), ((8, 64), torch.float32)] * 2:
            a, b, out = torch.randn(3, *shape, dtype=dtype)
            blend(a, b, out, config=RunConfig(platform="a2a3sim"))
            torch.testing.assert_close(out, (a + b + a + a) * b)
        a = numpy.arange(256, dtype="float32").reshape(16, 16)
        out = numpy.zeros((16, 32), dtype="float32")
        blend(a.T, a, out[:, ::2])
        assert (out[:, ::2] == (3 * a.T + a) * a).all() and not out[:, 1::2].any()
        """,
        PYPTO_PROG_BUILD_DIR="builds",
    )
    assert len(list((lab.folder / "builds").iterdir())) == 4
    assert [run["provenance"] for run in lab.ask("functions", "builds")["runs"]] == ["cpu"] * 4


def test_compile_gives_a_folder_and_lower_only_the_program(lab):
    hosted(
        lab,
        BLEND,
        """
        import os, pathlib
        x = torch.empty(16, 16)
        lowered = blend.lower(x, x, x).as_python()
        assert "pl.tile.add" in lowered and not list(pathlib.Path(os.environ["PYPTO_PROG_BUILD_DIR"]).glob("_jit*"))
        compiled = blend.compile(x, x, x)
        assert compiled.program.as_python() == lowered and blend.compile(x, x, x) is compiled
        for part in ("kernels", "orchestration", "report", "debug", "passes_dump"):
            assert (compiled.output_dir / part).is_dir()
        torch.testing.assert_close(compiled(torch.ones(16, 16), torch.ones(16, 16)), torch.full((16, 16), 4.0))
        """,
    )
    [build] = (lab.folder / "out").glob("_jit*")
    assert "out" in lab.python(build / "debug/run.py").stdout
    lines = {it["source"]["line"] for it in lab.ask("memory", build)["memory"][0]["buffers"]}
    assert lab.line_of("script.py", "pl.mul(total, b)") in lines
    passes = lab.ask("passes", "out")
    assert ([it["status"] for it in passes["compilations"]], codes(passes)) == (["succeeded"], [])


def test_helpers_are_found_across_modules_and_closures(lab):
    lab.write(
        "parts.py",
        """
        import pypto.language as pl

        @pl.jit.inline
        def halved(x: pl.Tensor):
            return pl.mul(x, 0.5)

        @pl.jit.incore
        def shift(x: pl.Tensor, by: pl.Scalar[pl.FP32], y: pl.Out[pl.Tensor]):
            half = halved(x)
            y[:] = pl.add(half, by)
            return y
        """,
    )
    hosted(
        lab,
        """
        import parts

        def make(rows):
            @pl.jit.opaque
            def negate(x: pl.Tensor, y: pl.Out[pl.Tensor]):
                for row in pl.range(rows):
                    with pl.at(level=pl.Level.CORE_GROUP):
                        y[row : row + 1, :] = pl.neg(x[row : row + 1, :])
                return y

            @pl.jit
            def entry(x: pl.Tensor[[rows, 16], pl.FP32], by: pl.Scalar[pl.FP32], y: pl.Out[pl.Tensor]):
                middle = pl.create_tensor([rows, 16], dtype=pl.FP32)
                middle = parts.shift(x, by, middle)
                return negate(middle, y)

            return entry

        for rows in (4, 8):
            x = torch.randn(rows, 16)
            make(rows)(x, 1.5, y := torch.zeros_like(x))
            torch.testing.assert_close(y, -(x / 2 + 1.5))
        """,
    )


def test_a_host_entry_runs_a_chips_entry_for_each_rank(lab):
    hosted(
        lab,
        f"""
        import pypto.language.distributed as pld
        from pypto.ir.distributed_compiled_program import DistributedConfig

        @pl.jit
        def chip(x: {SQUARE}, y: pl.Out[{SQUARE}]):
            with pl.at(level=pl.Level.CORE_GROUP):
                y[:] = pl.neg(x)
            return y

        @pl.jit.host
        def host(x: pl.Tensor[[2, 16, 16], pl.FP32], y: pl.Out[pl.Tensor[[2, 16, 16], pl.FP32]]):
            for rank in pl.range(pld.world_size()):
                chip(x[rank], y[rank], device=rank)

        @pl.jit
        def other(x: {SQUARE}, y: pl.Out[{SQUARE}]):
            return chip(x, y)

        x, y = torch.randn(2, 16, 16), torch.zeros(2, 16, 16)
        host(x, y, config=RunConfig(distributed_config=DistributedConfig(device_ids=[0, 1]), save_kernels_dir="build"))
        torch.testing.assert_close(y, -x)
        with pytest.raises(Exception, match="`chip`"):
            other.compile()
        """,
    )
    assert [run["name"] for run in lab.ask("functions", "build")["runs"]] == ["rank0/d0", "rank1/d0"]


ON_CORE = "with pl.at(level=pl.Level.CORE_GROUP):\n        "
WRITTEN = f"pl.Out[{SQUARE}]"


@pytest.mark.parametrize(
    ("a", "out", "body", "use", "said"),
    [
        (SQUARE, WRITTEN, "out[:] = pl.neg(a)", "f.compile()", "pl.at"),
        ("Alias", WRITTEN, ON_CORE + "out[:] = pl.neg(a)", "f.compile()", "`a`"),
        (SQUARE, WRITTEN, ON_CORE + "out = pl.cast(a, pl.FP16)", "f.compile()", "`out`"),
        (SQUARE, WRITTEN, ON_CORE + "out[:] = pl.neg(a)", "f.compile(skip_ptoas=True)", "config=RunConfig"),
        (SQUARE, SQUARE, ON_CORE + "out[:] = pl.neg(a)", "f.compile()", "pl.Out"),
        (SQUARE, WRITTEN, ON_CORE + "out[:] = pl.neg(a)", "f.as_python()", "program.as_python()"),
        (SQUARE, WRITTEN, ON_CORE + "print(a); out[:] = pl.neg(a)", "f.compile()", "print"),
        (SQUARE, WRITTEN, ON_CORE + "out[:] = pl.neg(a)", "f(torch.ones(8, 16))", "8"),
        (SQUARE, WRITTEN, ON_CORE + "out[:] = pl.neg(a)", "f(torch.ones(16, 16).double())", "float64"),
        (SQUARE, WRITTEN, ON_CORE + "out[:] = pl.neg(a)", "f(torch.ones(16, 16).half())", "FP16"),
        ("pl.Tensor", WRITTEN, ON_CORE + "out[:] = pl.neg(a)", "f.compile()", "sample"),
    ],
)
def test_each_slip_is_explained(lab, a, out, body, use, said):
    kernel = f"Alias = {SQUARE}\n@pl.jit\ndef f(a: {a}, out: {out}):\n    {body}\n    return out\n"
    caught = f"warnings.simplefilter('error')\ntry:\n    {use}\nexcept Exception as error:\n    print(error)\n"
    assert said in hosted(lab, "import warnings", kernel, caught).stdout


def test_it_stands_in_for_pypto_only_when_asked(lab):
    lab.write("installed/pypto/__init__.py", "WHOSE = 'theirs'")
    lab.write("whose.py", "import pypto; print(getattr(pypto, 'WHOSE', 'ours'))")
    assert "theirs" in lab.capture("whose.py", out="plain", PYTHONPATH="installed").stdout
    assert "ours" in lab.capture("--host", "whose.py", out="hosted", PYTHONPATH="installed").stdout
    assert "--host" in lab.capture("whose.py", status=1, PYTHONPATH="").stderr
    assert "missing-pypto" in codes(lab.ask("summary", "out"))


def test_the_package_runs_an_example_with_no_capture(lab):
    assert "Each row sums to 0.99999" in lab.with_package(ROOT / "examples/kernels/softmax.py").stdout
    assert lab.run(BINARY, "verify", "build_output").returncode == 0


def test_the_stubs_let_a_type_checker_follow_a_kernel(lab):
    kernel = (ROOT / "examples/kernels/rms_norm.py").read_text().replace("pl.rsqrt", "pl.row_sum")
    lab.write("right.py", kernel)
    lab.write("wrong.py", kernel.replace("pl.col_expand_mul(unit, gain)", "pl.col_expand_mul(unit)"))
    # The language's own annotations are not types to Python.
    check = [sys.executable, "-m", "mypy", "--disable-error-code=valid-type", "--disable-error-code=type-arg"]
    check += ["--disable-error-code=name-defined", "--follow-imports=silent"]
    lab.run(*check, "right.py", MYPYPATH=str(ROOT / "python"))
    assert "col_expand_mul" in lab.run(*check, "wrong.py", status=1, MYPYPATH=str(ROOT / "python")).stdout


def test_one_factory_makes_two_helpers_and_outputs_may_not_share_memory(lab):
    hosted(
        lab,
        f"""
        def scaler(factor):
            @pl.jit.incore
            def scale(x: {SQUARE}, y: pl.Out[{SQUARE}]):
                y[:] = pl.mul(x, factor)
                return y
            return scale

        twice, thrice = scaler(2.0), scaler(3.0)

        @pl.jit
        def both(x: {SQUARE}, a: pl.Out[{SQUARE}], b: pl.Out[{SQUARE}]):
            twice(x, a)
            thrice(x, b)

        x, out = torch.randn(16, 16), torch.zeros(16, 32)
        both(x, out[:, :16], out[:, 16:])
        torch.testing.assert_close(out, torch.cat([2 * x, 3 * x], 1))
        with pytest.raises(ValueError, match="`a` and `b` share memory"):
            both(x, out[:, :16], out[:, 8:24])
        assert sorted(it.func_type for it in both.lower().functions.values()) == ["AIV", "AIV", "Orchestration"]
        """,
    )
