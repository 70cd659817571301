"""The parts of PyPTO's API that test harnesses use: programs, `execute_compiled`, workers and resident tensors."""

from conftest import BINARY
from test_language import hosted

FACTORY = """
from pypto import ir
from pypto.backend import BackendType

ROWS = pl.dynamic("ROWS")

@pl.function(type=pl.FunctionType.Inline)
def doubled(x: pl.Tensor[[1, 16], pl.FP32]) -> pl.Tensor[[1, 16], pl.FP32]:
    return pl.add(x, x)

def build(shift, negates):
    if negates:
        @pl.program
        class Rows:
            @pl.function(type=pl.FunctionType.Opaque)
            def main(self, x: pl.Tensor[[ROWS, 16], pl.FP32], y: pl.Out[pl.Tensor[[ROWS, 16], pl.FP32]]):
                for row in pl.range(pl.tensor.dim(x, 0)):
                    with pl.at(level=pl.Level.CORE_GROUP):
                        y[row : row + 1, :] = pl.neg(x[row : row + 1, :])
                return y
    else:
        @pl.program
        class Rows:
            @pl.function(type=pl.FunctionType.Inline)
            def shifted(self, x: pl.Tensor[[1, 16], pl.FP32]) -> pl.Tensor[[1, 16], pl.FP32]:
                return pl.add(x, shift)

            @pl.function(type=pl.FunctionType.Opaque)
            def main(self, x: pl.Tensor[[ROWS, 16], pl.FP32], y: pl.Out[pl.Tensor[[ROWS, 16], pl.FP32]]):
                for row in pl.range(pl.tensor.dim(x, 0)):
                    with pl.at(level=pl.Level.CORE_GROUP):
                        y[row : row + 1, :] = self.shifted(doubled(x[row : row + 1, :]))
                return y
    return Rows
"""


def test_a_factorys_programs_keep_their_own_constants_and_run_on_any_extent(lab):
    hosted(
        lab,
        FACTORY,
        """
        from pypto.runtime import execute_compiled, run

        programs = [build(1.0, False), build(5.0, False), build(0.0, True)]
        for program, reference in zip(programs, [lambda x: 2 * x + 1, lambda x: 2 * x + 5, torch.neg]):
            compiled = ir.compile(program, backend_type=BackendType.Ascend950, dump_passes=True)
            for rows in (3, 7):
                x, y = torch.randn(2, rows, 16)
                execute_compiled(compiled.output_dir, [x, y], platform="a5", device_id=0)
                torch.testing.assert_close(y, reference(x))
        run(programs[0], x, y, config=RunConfig(save_kernels_dir="kept"))
        torch.testing.assert_close(y, 2 * x + 1)
        """,
    )
    assert {
        (build / "compiled_meta.json").read_text().count("Ascend950") for build in lab.folder.glob("out/_jit*")
    } == {1}
    lab.write(
        "again.py",
        """
        import torch
        from pypto.runtime import execute_compiled

        x, y = torch.randn(2, 7, 16)
        execute_compiled("kept", [x, y], platform="a2a3", device_id=0)
        torch.testing.assert_close(y, 2 * x + 1)
        """,
    )
    lab.capture("--host", "again.py", out="again")


def test_resident_tensors_keep_what_ranks_write_into_them(lab):
    hosted(
        lab,
        """
        import pypto.language.distributed as pld
        from pypto.ir import ParamDirection
        from pypto.ir.distributed_compiled_program import DistributedCompiledProgram, DistributedConfig
        from pypto.runtime import StackedDeviceTensor

        @pl.jit
        def chip(
            x: pl.Tensor[[1, 16], pl.FP32],
            total: pl.InOut[pl.Tensor[[1, 16], pl.FP32]],
            data: pld.DistributedTensor[[1, 16], pl.FP32],
            signal: pld.DistributedTensor[[3, 1], pl.INT32],
        ):
            with pl.at(level=pl.Level.CORE_GROUP):
                data[:] = pl.add(x, 0.0)
                pld.tensor.allreduce(data, signal)
                total[:] = pl.add(total, data)
            return total

        @pl.jit.host
        def host(x: pl.Tensor[[3, 1, 16], pl.FP32], total: pl.InOut[pl.Tensor[[3, 1, 16], pl.FP32]]):
            data_bytes = pld.alloc_window_buffer(64)
            signal_bytes = pld.alloc_window_buffer(12)
            for rank in pl.range(pld.world_size()):
                data = pld.window(data_bytes, [1, 16], dtype=pl.FP32)
                signal = pld.window(signal_bytes, [3, 1], dtype=pl.INT32)
                chip(x[rank], total[rank], data, signal, device=rank)

        compiled = host.compile(config=RunConfig(distributed_config=DistributedConfig(device_ids=[0, 1, 2])))
        assert isinstance(compiled, DistributedCompiledProgram)
        assert [it.direction for it in compiled._get_metadata()[0]] == [ParamDirection.In, ParamDirection.InOut]
        x, found = torch.randn(2, 3, 1, 16)
        with compiled.prepare() as worker:
            shards = [worker.alloc_tensor((1, 16), torch.float32, init=torch.ones(1, 16)) for rank in range(3)]
            apart = StackedDeviceTensor(shards, (3, 1, 16), range(3))
            for total in (worker.alloc_stacked_tensor(torch.ones(3, 1, 16)), apart):
                worker(worker.alloc_stacked_tensor(x), total)
                worker(x, total)
                worker.copy_stacked_from(total, found)
                torch.testing.assert_close(found, (1 + 2 * x.sum(0)).expand(3, 1, 16))
            with pytest.raises(ValueError, match="share memory"):
                worker(total, total)
            worker.free_tensor(shards[1])
            with pytest.raises(ValueError, match="freed"):
                worker(x, total)
            stacked = worker.alloc_stacked_tensor(x)
            worker.free_stacked_tensor(stacked)
            with pytest.raises(ValueError, match="freed"):
                worker.copy_stacked_from(stacked, found)
        """,
    )


def test_an_option_that_does_nothing_says_so(lab):
    hosted(
        lab,
        FACTORY,
        """
        import warnings
        from pypto.runtime import KernelWarning
        from pypto.runtime.log_config import configure_log
        from pypto.runtime.runner import _DfxOpts

        for name, use in {
            "ring_heap": lambda: RunConfig(ring_heap=1024),
            "enable_pmu": lambda: _DfxOpts(enable_pmu=2),
            "log_level": lambda: configure_log("debug"),
            "memory_planner": lambda: ir.compile(build(1.0, True), memory_planner="PTOAS"),
        }.items():
            with pytest.warns(KernelWarning, match=f"`{name}` does nothing"):
                use()
        warnings.simplefilter("error")
        RunConfig(platform="a5", device_id=3, enable_chip_swimlane=True, dump_passes=True)
        """,
    )


def test_a_default_is_kept_and_a_folder_runs_what_was_last_compiled_into_it(lab):
    hosted(
        lab,
        """
        from pypto.runtime import execute_compiled

        @pl.jit
        def shift(x: pl.Tensor, y: pl.Out[pl.Tensor], by: pl.Scalar[pl.FP32] = 10.0):
            with pl.at(level=pl.Level.CORE_GROUP):
                y[:] = pl.add(pl.mul(x, FACTOR), by)
            return y

        x, y = torch.ones(2, 8, 16)
        for FACTOR in (1.0, 2.0, 1.0):
            compiled = shift.compile(x, y, config=RunConfig(save_kernels_dir="build"))
            execute_compiled(compiled.output_dir, [x, y], platform="a2a3", device_id=0)
            assert (y == FACTOR + 10).all()
        """,
    )


def test_a_folder_runs_what_another_process_has_since_compiled_into_it(lab):
    hosted(
        lab,
        f"BINARY = {BINARY!r}",
        """
        import pathlib, subprocess
        from pypto.runtime import execute_compiled

        SOURCE = '''import pypto.language as pl
        @pl.jit
        def scale(x: pl.Tensor[[8, 16], pl.FP32], y: pl.Out[pl.Tensor[[8, 16], pl.FP32]]):
            with pl.at(level=pl.Level.CORE_GROUP):
                y[:] = pl.mul(x, FACTOR)
            return y
        '''
        x, y = torch.ones(2, 8, 16)
        for factor in (7.0, 8.0):
            pathlib.Path("tuned.py").write_text(SOURCE.replace("FACTOR", str(factor)))
            subprocess.run([BINARY, "compile", "tuned.py", "--out", "build"], check=True)
            execute_compiled("build", [x, y])
            assert (y == factor).all()
        """,
    )


def test_a_script_may_describe_its_tensors_with_specs_and_pass_more_than_is_annotated(lab):
    hosted(
        lab,
        """
        from pypto.runtime import TensorSpec

        @pl.jit
        def head(table: pl.Tensor[[4, 16], pl.FP32], y: pl.Out[pl.Tensor[[4, 16], pl.FP32]]):
            with pl.at(level=pl.Level.CORE_GROUP):
                y[:] = table[pl.tensor.dim(table, 0) - 4 :, :]
            return y

        specs = {
            "table": TensorSpec("table", [8, 16], torch.float32, lambda: torch.arange(128).reshape(8, 16)),
            "y": TensorSpec("y", [4, 16], torch.float32, is_output=True),
        }
        table, y = (specs[name].create_tensor() for name in head._param_names())
        assert not y.any()
        head(table, y)
        assert torch.equal(y, table[4:])
        assert TensorSpec("ones", [3], torch.int8, torch.ones).create_tensor().tolist() == [1, 1, 1]
        assert TensorSpec("twos", [2], torch.float16, 2).create_tensor().tolist() == [2, 2]
        """,
    )


def test_a_program_reads_a_field_of_a_named_tuple(lab):
    hosted(
        lab,
        """
        import collections
        from pypto import ir

        config = collections.namedtuple("Config", "shift gain")(2.0, 3.0)

        @pl.program
        class Scaled:
            @pl.function(type=pl.FunctionType.Opaque)
            def main(self, x: pl.Tensor[[16, 16], pl.FP32], y: pl.Out[pl.Tensor[[16, 16], pl.FP32]]):
                with pl.at(level=pl.Level.CORE_GROUP):
                    y[:] = pl.mul(x, config.gain)
                return y

        assert (ir.compile(Scaled)(torch.ones(16, 16)) == 3).all()
        """,
    )
