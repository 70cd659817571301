"""What `capture` and `reproduce` must do on every Triton that they support."""

import os
import sys
from pathlib import Path

import pytest
import torch
from conftest import codes
from test_triton import START

# `scripts/install-compilers` fills the first folder. The variable names others, each from `pip install --target`.
OTHERS = os.environ.get("TILESCOPE_OTHER_TRITONS", str(Path(sys.prefix, "oldest-triton"))).split(os.pathsep)

SCALE = """
    @triton.jit
    def gained(x, gain):
        return x * gain


    @triton.jit
    def scale(source, BLOCK: tl.constexpr, target, count, step, function):
        at = tl.arange(0, BLOCK)
        values = tl.load(source + at * step, at < count)
        tl.store(target + at, gained(values, function), at < count)
"""
COMPILED = """
    @triton.jit
    def uneven(out):
        tl.store(out + tl.arange(0, 24), 1.0)


    @triton.jit
    def square(a):
        side = tl.arange(0, 32)
        at = a + side[:, None] * 32 + side[None, :]
        tl.store(at, tl.dot(tl.load(at), tl.load(at)))


    no_gpu.pretend(80, shared_bytes=1024)
    x = torch.ones(1024)
    # A configuration's default number of stages depends on the version.
    configs = [triton.Config({"BLOCK": size}, num_stages=3) for size in (512, 1024)]
    tuned = triton.autotune(configs, ["count"])(scale)
    tuned[(1,)](x, target=x, count=512, step=1, function=2.0)
    guessed = triton.heuristics({"BLOCK": lambda arguments: 512})(scale)
    guessed[(1,)](x, target=x, count=256, step=1, function=2.0)
    for kernel in (uneven, square):
        try:
            kernel[(1,)](x)
        except (triton.CompilationError, triton.OutOfResources):
            pass
"""


@pytest.fixture(params=[None, *OTHERS], ids=lambda folder: Path(folder or "installed").name)
def any_triton(request, lab):
    if request.param:
        assert Path(request.param, "triton").is_dir(), "Run scripts/install-compilers."
        lab.environment["PYTHONPATH"] += os.pathsep + request.param
    return lab


def test_compilations_launches_tunings_and_failures_are_recorded(any_triton):
    lab = any_triton
    lab.write("main.py", START, SCALE, COMPILED)
    lab.capture("--sass", "main.py")
    reply = lab.ask("kernels", "out", "--launches", "--lines")
    assert codes(reply) == ["compile-failed", "refused-launch"]
    assert reply["findings"][0]["location"]["line"] == lab.line_of("main.py", "tl.arange(0, 24)")
    small, large, uneven, square = reply["kernels"]
    assert (uneven["status"], square["status"], square["launches"]) == ("failed", "succeeded", 0)
    assert (small["variant"], large["variant"]) == ("BLOCK=512", "BLOCK=1024")
    assert small["stages"] == ["ttir", "ttgir", "llir", "ptx", "sass"]
    assert small["compile_ms"] > 0 and small["registers"] > 0 and large["cache_hits"] == 0
    assert small["launch_table"]["arguments"] == ["source", "target", "count", "function"]
    launches = [(row["role"], row["arguments"][2]) for row in small["launch_table"]["rows"]]
    assert launches == [("benchmark", "512"), ("plain", "256")]
    assert [row["role"] for row in large["launch_table"]["rows"]] == ["benchmark", "winner"]
    configs = [(config["compilation"], config["median_ms"]) for config in reply["tunings"][0]["configs"]]
    assert configs == [(1, 0.52), (0, 0.84)]
    for stage, load in (("ptx", "ld.global.v4"), ("sass", "LDG.E.128")):
        rows = lab.ask("passes", "out", "--kernel", 1, "--show", stage)["text"]["rows"]
        lines = {small["line_map"][stage][str(row["after"])][1] for row in rows if load in row["text"]}
        assert lines == {lab.line_of("main.py", "values = tl.load")}, stage

    # The reproducer compiles the same code, but this capture has no SASS. The next one finds it in the cache.
    script = lab.ask("reproduce", "out")["repro_script"]
    lab.write(
        "again.py", START, "no_gpu.pretend(80); import runpy, sys; runpy.run_path(sys.argv.pop(), None, '__main__')"
    )
    lab.capture("again.py", script, out="again")
    (pair,) = lab.ask("compare", "out", "again")["builds"][0]["compilations"]
    assert [stage["name"] for stage in pair["stages"] if stage["differs"]] == ["sass"]
    lab.capture("again.py", script, out="cached")
    assert [kernel["cache_hits"] for kernel in lab.ask("kernels", "cached")["kernels"]] == [1]


def test_interpreted_launches_are_recorded_and_replayed(any_triton):
    lab = any_triton
    launches = """
        x = torch.arange(4.0)
        scale[(1,)](x, 4, torch.zeros(4), 4, 1, 3.0)
        triton.heuristics({"BLOCK": lambda arguments: 4})(scale)[(1,)](x, target=x, count=4, step=1, function=2.0)
    """
    lab.write("main.py", START, SCALE, launches)
    lab.capture("--tensors", "main.py", TRITON_INTERPRET="1")
    reply = lab.ask("kernels", "out")
    assert ([kernel["launches"] for kernel in reply["kernels"]], codes(reply)) == ([2], [])
    lab.python(lab.ask("reproduce", "out")["repro_script"], "got.pt", TRITON_INTERPRET="1")
    assert torch.load(lab.folder / "got.pt")["target"].tolist() == [0, 3, 6, 9]
