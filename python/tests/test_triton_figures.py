"""Triton's figures, held against the real compiler and against the NVIDIA tools that it ships."""

import json
import re
from pathlib import Path

import pytest
import torch
import triton
from conftest import codes
from test_triton import START

TOOLS = Path(triton.__file__).parent / "backends/nvidia/bin"
REPLAY = "import runpy, sys; runpy.run_path(sys.argv.pop(), None, '__main__')"

HUNGRY = """
    @triton.jit
    def copy(a, b, SIZE: tl.constexpr):
        at = tl.arange(0, SIZE)
        tl.store(b + at, tl.load(a + at))


    @triton.jit
    def cosine(a, b, SIZE: tl.constexpr):
        at = tl.arange(0, SIZE)
        tl.store(b + at, tl.cos(tl.load(a + at)))


    @triton.jit
    def share(a, b, SIZE: tl.constexpr):
        at = tl.arange(0, SIZE)
        x = tl.load(a + at)
        tl.store(b + at, x / tl.sum(x))


    singles, doubles = torch.zeros(8), torch.zeros(8, dtype=torch.float64)
    copy[(1,)](singles, singles, 512)
    cosine[(1,)](doubles, doubles, 128)
    share[(1,)](singles, singles, 4096, maxnreg=32)
"""
SPECIALISED = """
    @triton.jit
    def gram(a, c, DEPTH: tl.constexpr):
        rows = tl.make_tensor_descriptor(a, [64, DEPTH], [DEPTH, 1], [64, 16])
        total = tl.zeros((64, 64), tl.float32)
        for k in tl.range(0, DEPTH, 16, warp_specialize=True):
            total = tl.dot(rows.load([0, k]), rows.load([0, k]).T, total)
        tl.make_tensor_descriptor(c, [64, 64], [64, 1], [64, 64]).store([0, 0], total)


    gram[(1,)](torch.zeros(64, 64).half(), torch.zeros(64, 64), 64, num_warps=4, num_stages=2)
"""
GENERATED = """
    import triton
    import triton.language as tl
    from torch._inductor.runtime import triton_heuristics
    from torch._inductor.runtime.hints import DeviceProperties
    from torch._inductor.runtime.triton_helpers import math as tl_math


    @triton_heuristics.fixed_config(
        config={"XBLOCK": 64},
        filename=__file__,
        triton_meta={
            "signature": {"cells": "*fp32", "xnumel": "i32", "XBLOCK": "constexpr"},
            "device": DeviceProperties(type="cuda", index=0, multi_processor_count=1, cc=90, major=9, warp_size=32),
            "constants": {},
            "configs": [{}],
        },
        inductor_meta={"kernel_name": "triton_poi_fused_abs_0", "grid_type": "Grid1D", "mutated_arg_names": []},
    )
    @triton.jit
    def triton_poi_fused_abs_0(cells, xnumel, XBLOCK: tl.constexpr):
        at = cells + tl.arange(0, XBLOCK)
        tl.store(at, tl_math.abs(tl.load(at)))
"""
INDUCTOR = """
    import pickle
    import sys
    from pathlib import Path

    from torch._inductor.runtime import compile_tasks, triton_helpers

    triton_helpers.set_driver_to_gpu = lambda: None
    if sys.argv[1] == "worker":
        from generated import triton_poi_fused_abs_0

        kernel, _ = compile_tasks._worker_compile_triton(lambda: triton_poi_fused_abs_0, {}, {})
        Path("kernel.pickle").write_bytes(pickle.dumps(kernel))
    else:
        kernel = pickle.loads(Path("kernel.pickle").read_bytes())
        kernel.restore_after_unpickle(old_values=None)
        if sys.argv[1] == "unhooked":
            # Inductor then launches as it does on an old Triton, and as its static launcher does.
            triton.knobs.runtime.launch_enter_hook = None
        kernel.launchers = [kernel.compile_results[0].make_launcher()]
        kernel.run(torch.ones(64), 64, stream=0)
"""


def registers_by_cuobjdump(lab, name):
    (cubin,) = lab.folder.glob(f".triton/*/{name}.cubin")
    return int(re.search(r"REG:(\d+)", lab.run(TOOLS / "cuobjdump", "-res-usage", cubin).stdout)[1])


def without_cubins(lab):
    """Copies the capture, so that its figures must come from the SASS as those of a TritonParse trace do."""
    (process,) = (lab.folder / "out").glob("process-*")
    events = [json.loads(line) for line in process.read_text().splitlines()]
    lines = [
        json.dumps({key: event[key] for key in event if key != "cubin"}, separators=(",", ":")) for event in events
    ]
    lab.write("sass/process.tscap", "\n".join(lines) + "\n")
    return "sass"


@pytest.mark.parametrize("arch", [80, 90, 100])
def test_registers_and_spills_are_those_of_nvidias_tools(lab, arch):
    lab.write("main.py", START, f"no_gpu.pretend({arch})", HUNGRY)
    lab.capture("--sass", "main.py")
    expected = {name: registers_by_cuobjdump(lab, name) for name in ("copy", "cosine", "share")}
    for path in ("out", without_cubins(lab), ".triton"):
        reply = lab.ask("kernels", path)
        assert {kernel["name"]: kernel["registers"] for kernel in reply["kernels"]} == expected, path
        (finding,) = reply["findings"]
        assert finding["code"] == "register-spills" and "`share`" in finding["message"], path

    # `cosine` stores to an array on the stack, and spills nothing.
    stores = {}
    for name in expected:
        rows = lab.ask("passes", "out", "--kernel", name, "--show", "sass")["text"]["rows"]
        stores[name] = sum(" STL" in row["text"] for row in rows)
        (ptx,) = lab.folder.glob(f".triton/*/{name}.ptx")
        target = re.search(r"\.target (\w+)", ptx.read_text())[1]
        ptxas = TOOLS / ("ptxas-blackwell" if arch >= 90 else "ptxas")
        report = lab.run(ptxas, "-v", "--gpu-name", target, ptx, "-o", "scratch.o").stderr
        assert bool(re.search(r"[1-9]\d* bytes spill stores", report)) == (name == "share")
    assert stores["cosine"] > 0
    reply = lab.ask("kernels", "out")
    assert [kernel["spills"] for kernel in reply["kernels"]] == [0, 0, stores["share"]]
    assert f"has {stores['share']} spills" in reply["findings"][0]["message"]


def test_warp_specialisation_keeps_the_option_and_its_reproducer_the_kernel(lab):
    lab.write("main.py", START, "no_gpu.pretend(100)", SPECIALISED)
    lab.capture("--sass", "main.py")
    (metadata,) = lab.folder.glob(".triton/*/gram.json")
    total = json.loads(metadata.read_text())["num_warps"]
    assert total > 4
    lab.ask("parse", "out", "-o", "parsed")
    for path in ("out", without_cubins(lab), "parsed", ".triton"):
        (kernel,) = lab.ask("kernels", path, "--kernel", "gram", "--launches", "num_warps=4")["kernels"]
        assert (kernel["num_warps"], dict(kernel["details"]["metadata"])["total_warps"]) == (4, str(total))
        assert kernel["launch_table"]["total"] == (path != ".triton")
        assert kernel["registers"] == registers_by_cuobjdump(lab, "gram")

    lab.write("again.py", START, "no_gpu.pretend(100)", REPLAY)
    lab.capture("--sass", "again.py", lab.ask("reproduce", "out")["repro_script"], out="again")
    (pair,) = lab.ask("compare", "out", "again")["builds"][0]["compilations"]
    assert [stage["name"] for stage in pair["stages"] if stage["differs"] and stage["name"].endswith("ir")] == []


def test_only_launches_and_timings_that_happened_are_recorded(lab):
    script = """
        @triton.jit
        def square(a, count, SIDE: tl.constexpr):
            side = tl.arange(0, SIDE)
            at = a + side[:, None] * SIDE + side[None, :]
            tl.store(at, tl.dot(tl.load(at), tl.load(at)))


        def prune(configs, arguments, **options):
            return [config for config in configs if config.kwargs["SIDE"] <= arguments["count"]]


        no_gpu.pretend(80, shared_bytes=4096)
        configs = [triton.Config({"SIDE": 16}), triton.Config({"SIDE": 64})]
        tuned = triton.autotune(configs, ["count"], prune_configs_by={"early_config_prune": prune})(square)
        tuned[(1,)](torch.ones(8), 64)
        compiled = tuned[(1,)](torch.ones(8), 16)
        for launch in (square[(1,)], compiled[(1, 1, 1)]):
            try:
                launch(torch.ones(8, device="meta"), 16, 16)
            except ValueError:
                pass
    """
    lab.write("main.py", START, script)
    lab.capture("main.py")
    reply = lab.ask("kernels", "out")
    assert [kernel["launches"] for kernel in reply["kernels"]] == [3, 0]
    # The configuration that the autotuner could not load is no fault of the script.
    assert [(finding["code"], finding["count"]) for finding in reply["findings"]] == [("refused-launch", 2)]
    times = [[config["median_ms"] for config in tuning["configs"]] for tuning in reply["tunings"]]
    assert (times, [tuning["is_cached"] for tuning in reply["tunings"]]) == ([[0.84, None], [None]], [False, False])


def test_a_kernel_from_inductors_worker_keeps_its_source_and_unseen_launches_are_reported(lab):
    lab.write("generated.py", GENERATED)
    lab.write("main.py", START, INDUCTOR)
    lab.environment["TORCHINDUCTOR_CACHE_DIR"] = str(lab.folder / "inductor")
    # The worker is not recorded, as when its result comes from a cache or a capture is made from Python.
    lab.python("main.py", "worker", TORCHINDUCTOR_USE_STATIC_CUDA_LAUNCHER="0")
    lab.capture("main.py", "parent")
    reply = lab.ask("kernels", "out")
    assert ([kernel["launches"] for kernel in reply["kernels"]], codes(reply)) == ([1], [])
    (lab.folder / "generated.py").rename(lab.folder / "gone.txt")
    written = lab.ask("reproduce", "out")
    assert codes(written) == []
    lab.python(written["repro_script"], "got.pt", TRITON_INTERPRET="1")
    assert torch.load(lab.folder / "got.pt")["cells"].min() > 0

    lab.capture("main.py", "unhooked", out="unhooked")
    assert "missing-launches" in codes(lab.ask("summary", "unhooked"))


def test_the_replay_of_a_cuda_graph_is_reported(lab):
    script = """
        try:
            torch.cuda.CUDAGraph.replay(None)
        except (AttributeError, TypeError):
            print("There is no GPU, and so no graph.")
    """
    lab.write("main.py", START, script)
    lab.capture("main.py")
    assert "missing-launches" in codes(lab.ask("summary", "out"))
    lab.capture("--no-launches", "main.py", out="none")
    assert "missing-launches" not in codes(lab.ask("summary", "none"))


@pytest.mark.parametrize("interpret", ["0", "1"])
def test_two_captures_of_an_edited_helper_differ(lab, interpret):
    script = """
        @triton.jit
        def shifted(x):
            return x + SHIFT


        @triton.jit
        def shift(cell):
            tl.store(cell, shifted(tl.load(cell)))


        shift[(1,)](torch.zeros(1))
    """
    for shift, out in ((1.0, "before"), (2.0, "after")):
        lab.write("main.py", START, f"SHIFT = tl.constexpr({shift})", script)
        lab.capture("--passes", "main.py", out=out, TRITON_INTERPRET=interpret)
    (build,) = lab.ask("compare", "before", "after")["builds"]
    (pair,) = build["compilations"]
    assert pair["first_difference"]["name"] == "source"
    assert any("Canonicalizer" in stage["name"] for stage in pair["stages"]) == (interpret == "0")


def test_gluons_layouts_and_descriptors_are_rebuilt_and_addresses_are_not(lab):
    script = """
        from triton.experimental import gluon
        from triton.experimental.gluon import language as gl
        from triton.experimental.gluon.nvidia.hopper import TensorDescriptor


        @gluon.jit
        def clear(cells, tiles, LAYOUT: gl.constexpr):
            gl.store(cells + gl.arange(0, 64, layout=LAYOUT), 0.0)


        @triton.jit
        def follow(addresses):
            tl.store(tl.load(addresses).to(tl.pointer_type(tl.float32)), 1.0)


        cells = torch.ones(16, 16)
        tiles = TensorDescriptor.from_tensor(cells, [16, 16], gl.NVMMASharedLayout(64, 32))
        cube = gl.BlockedLayout([1, 1, 2], [1, 1, 32], [2, 2, 1], [2, 1, 0])
        clear[(1,)](cells, tiles, gl.SliceLayout(0, gl.SliceLayout(0, cube)))
        follow[(1,)](torch.tensor([cells.data_ptr()]))
    """
    lab.write("main.py", START, script)
    lab.capture("main.py")
    assert "pointers" in lab.ask("reproduce", "out", "--kernel", "follow")["findings"][0]["message"]
    written = lab.ask("reproduce", "out", "--kernel", "clear")
    assert codes(written) == []
    lab.write("again.py", START, REPLAY)
    lab.capture("again.py", written["repro_script"], out="again")
    (pair,) = lab.ask("compare", "out", "again")["builds"][0]["compilations"]
    assert (pair["name"], pair["first_difference"], pair["jit"]["launches"]) == ("clear", None, [1, 1])
