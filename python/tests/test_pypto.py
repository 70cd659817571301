import importlib.util

import pytest
from conftest import BINARY, ROOT, codes

pytestmark = pytest.mark.skipif(
    not importlib.util.find_spec("pypto"), reason="PyPTO has no wheel; build it from source and put it on PYTHONPATH"
)

MAIN = """
    import sys

    import kernel
    import torch
    from pypto.runtime import RunConfig

    tensors = [torch.zeros(shape, dtype=getattr(torch, dtype)) for shape, dtype in eval(sys.argv[2])]
    config = RunConfig(platform="a2a3sim", save_kernels=True, dump_passes=True)
    getattr(kernel, sys.argv[1]).compile(*tensors, config=config)
"""


def test_each_pass_has_its_time_and_its_source_lines(lab):
    lab.write("kernel.py", (ROOT / "examples/feed-forward/kernel.py").read_text())
    lab.write("main.py", MAIN)
    rows, weights = ((64, 256), "float32"), [((256, 1024), "float16"), ((1024, 256), "float16")]
    lab.capture("main.py", "feed_forward", [rows, *weights, rows])
    reply = lab.ask("passes", "out")
    assert [it["name"] for it in reply["builds"] if it["is_capture"]] == ["out"]
    ours, dumped = (own["stages"] for own in sorted(reply["compilations"], key=lambda it: it["build"] != "out"))
    passes = [it for it in ours if it["kind"] == "pass"]
    assert [it["name"] for it in passes] == [it["name"] for it in dumped if it["kind"] == "pass"]
    assert all(it["duration_ms"] > 0 for it in passes)
    assert set(codes(reply)) <= {"perf-hint", "compiler-warning"}
    for stage in (0, 12, len(passes)):
        for operation in ("row_sum(", "exp(", "row_expand_div("):
            lines = {line for text, line in lab.source_lines(0, stage) if f".{operation}" in text}
            assert lines == {lab.line_of("kernel.py", f".{operation}")}, (stage, operation)
    assert lab.ask("memory", "out", "--build", "out")["memory"]


def test_the_pass_that_refuses_a_kernel_is_named(lab):
    lab.write("kernel.py", (ROOT / "crates/cli/tests/recorded/oversize/kernel.py").read_text())
    lab.write("main.py", MAIN)
    lab.capture("main.py", "oversize", [((96, 256), "float32")] * 3, status=1)
    (compilation,) = lab.ask("passes", "out", "--build", "out")["compilations"]
    assert [it["name"] for it in compilation["stages"] if it["status"] == "failed"] == ["AllocateMemoryAddr"]


CALLS = """
    import sys

    import pypto.language as pl
    import pypto.runtime
    import torch
    from pypto.runtime import RunConfig

    @pl.jit
    def pick(at: pl.Tensor[[1], pl.INT32], x: pl.Tensor[[8, 64], pl.BF16], y: pl.Out[pl.Tensor[[8, 64], pl.BF16]]):
        with pl.at(level=pl.Level.CORE_GROUP):
            row = pl.read(at, [0]) - 5000
            y[row * row : row * row + 1, :] = x[0:1, :]
        return y

    def no_device(*_):
        raise OSError("there is no device")

    pypto.runtime.runner._patch_orchestration_headers = no_device
    dumps = sys.argv[1] == "dump"
    config = RunConfig(platform="a2a3sim", save_kernels=True, save_kernels_dir="build", dump_passes=dumps)
    for at in (5002, 0):
        x = torch.randn(16, 64).bfloat16()[8:]
        try:
            pick(torch.tensor([at], dtype=torch.int32), x, torch.zeros_like(x), config=config)
        except OSError:
            pass
"""


@pytest.mark.parametrize("dump, path", [("dump", "build"), ("no-dump", "out")])
def test_verify_runs_on_the_first_call_though_no_device_took_it(lab, dump, path):
    lab.write("main.py", CALLS)
    lab.capture("main.py", dump)
    (subject,) = lab.ask("verify", path)["subjects"]
    assert subject["saved_arguments"] == {"used": ["at", "x", "y"], "missing": []}
    assert {stage["verdict"] for stage in subject["stages"]} == {"right"}
    lab.run(BINARY, "verify", path, "--synthetic", status=1)
