import json
import shutil
from pathlib import Path

import torch
from conftest import codes
from test_triton import START

# Three files that use the same names for different things, one of them Python's own.
HELPERS = """
    import triton
    import triton.language as tl

    from .constants import BASE

    GAIN = tl.constexpr(BASE * 2)


    @triton.jit
    def inner(x):
        return x * GAIN


    @triton.jit(noinline=False)
    def scale(x):
        return inner(x) + 1
"""
KERNEL = """
    import triton
    import triton.language as tl
    from parts import helpers

    GAIN = tl.constexpr(-3.0)


    @triton.jit
    def inner(x):
        return x + GAIN


    @triton.jit
    def sum(x, y):
        return x + y


    @triton.jit
    def blend(a, b, stride, floor, TYPE: tl.constexpr, SIZE: tl.constexpr):
        at = tl.arange(0, SIZE)
        mixed = sum(helpers.scale(tl.load(a + at * stride)), inner(tl.load(b + at)))
        tl.store(b + at, tl.maximum(mixed, floor).to(TYPE))
"""
LAUNCH = """
    from kernel import blend

    whole = torch.randn(16, 8)
    arguments = {"a": whole[:, 3], "b": whole[2]}
    blend[lambda meta: (8 // meta["SIZE"],)](*arguments.values(), 8, -float("inf"), tl.float16, SIZE=8, **OPTIONS)
    torch.save(arguments, "expected.pt")
"""


def write_kernel(lab, *main):
    lab.write("parts/helpers.py", HELPERS)
    lab.write("parts/constants.py", "BASE = 0.35")
    lab.write("kernel.py", KERNEL)
    lab.write("main.py", *main)


def alone(lab, reply, tmp_path_factory):
    """The script's folder, copied to where nothing else is."""
    folder = tmp_path_factory.mktemp("alone") / "copy"
    shutil.copytree((lab.folder / reply["repro_script"]).parent, folder)
    return folder / Path(reply["repro_script"]).name


def assert_replays(lab, script):
    lab.python("-I", script, "got.pt", cwd=script.parent, TRITON_INTERPRET="1")
    expected, got = torch.load(lab.folder / "expected.pt"), torch.load(script.parent / "got.pt")
    assert expected.keys() <= got.keys()
    for name, tensor in expected.items():
        assert (got[name].stride(), got[name].storage_offset()) == (tensor.stride(), tensor.storage_offset())
        assert bytes(got[name].untyped_storage()) == bytes(tensor.untyped_storage()), name


def test_saved_tensors_replay_bit_for_bit(lab, tmp_path_factory):
    write_kernel(lab, START, "OPTIONS = {}", LAUNCH)
    lab.capture("--tensors", "main.py", TRITON_INTERPRET="1")
    reply = lab.ask("reproduce", "out")
    assert (codes(reply), len(reply["tensors"])) == ([], 1)
    assert_replays(lab, alone(lab, reply, tmp_path_factory))


def test_tuples_descriptors_closures_and_functions_are_arguments_too(lab, tmp_path_factory):
    lab.write(
        "main.py",
        START,
        """
        from triton.tools.tensor_descriptor import TensorDescriptor


        @triton.jit
        def negate(x):
            return -x


        def make(offset):
            @triton.jit
            def gather(out, pair, tiles, missing, CHANGE: tl.constexpr, MODE: tl.constexpr):
                at = tl.arange(0, 4)
                rows = tl.sum(tiles.load([4, 0]), 1)
                tl.store(out + at, CHANGE(tl.load(pair[0] + at) * pair[1]) + rows)

            return gather


        out, tiles = torch.zeros(4), TensorDescriptor.from_tensor(torch.randn(8, 4), [4, 4])
        pair = (torch.randn(4), 0.1)
        make(2)[(1,)](out, pair, tiles, None, negate, "it's \\"odd\\"\\n{{GRID_PLACEHOLDER}}")
        torch.save({"out": out, "tiles": tiles.base, "pair.0": pair[0]}, "expected.pt")
        """,
    )
    lab.capture("--tensors", "main.py", TRITON_INTERPRET="1")
    reply = lab.ask("reproduce", "out")
    assert codes(reply) == []
    assert_replays(lab, alone(lab, reply, tmp_path_factory))


def test_a_tritonparse_trace_compiles_again_with_its_helpers_and_options(lab, tmp_path_factory):
    tracing = """
        from tritonparse.structured_logging import init

        init("logs", enable_trace_launch=True, enable_more_tensor_information=True, enable_tensor_blob_storage=True)
        OPTIONS = {"num_warps": 2, "enable_fp_fusion": False, "maxnreg": 40}
    """
    write_kernel(lab, START, tracing, LAUNCH)
    lab.python("main.py")
    lab.write("run.py", START, "import runpy, sys; runpy.run_path(sys.argv.pop(), run_name='__main__')")
    for how in ("copy", "override-ttir"):
        reply = lab.ask("reproduce", "logs", "--kernel", "blend", "--kernel-import", how, "--out-dir", how)
        assert (codes(reply), len(reply["tensors"])) == ([], 2)
        script = alone(lab, reply, tmp_path_factory)
        # The folder is named after this test.
        assert "tritonparse" not in script.read_text().replace(str(lab.folder), "")
        shutil.copy(lab.folder / "run.py", script.parent)
        lab.capture("--statistics", "run.py", script, cwd=script.parent, out=lab.folder / f"again-{how}")
        (pair,) = lab.ask("compare", "logs", f"again-{how}")["builds"][0]["compilations"]
        changed = {it["path"] for it in pair["jit"]["metadata"] if None not in it["values"]}
        assert changed <= {"src_cache_key", "ir_override"}
        assert [it["name"] for it in pair["stages"] if it["differs"] and it["name"] in ("ttir", "ttgir", "llir")] == []
        assert [it for it in pair["jit"]["launch_fields"] if None not in it["values"]] == []

    shutil.rmtree(lab.folder / "parts")
    (finding,) = lab.ask("reproduce", "logs")["findings"]
    assert (finding["code"], "`helpers.scale`" in finding["message"]) == ("incomplete-reproducer", True)


def test_tritonparses_template_is_filled_and_trace_text_stays_text(lab):
    import tritonparse

    attack = '"""\n\'\'\'\\"); open("pwned", "w") #\u2028'
    source = "open('pwned', 'w')\n@print(open('pwned', 'w'))\ndef fill(out, TAG: tl.constexpr):\n    tl.store(out, 5)\n"
    metadata = {"name": f"../{attack}", "hash": attack, attack: [attack]}
    tensor = {"type": "tensor", "shape": [1], "stride": [1], "dtype": "torch.int32", attack: 1}
    events = [
        {
            "event_type": "compilation",
            "payload": {"metadata": metadata, "python_source": {"file_path": attack, "code": source + "exit(3)\n"}},
        },
        {
            "event_type": "launch",
            "compilation_metadata": metadata,
            "grid": [1],
            "extracted_args": {"out": tensor, "TAG": {"type": "str", "value": attack}},
        },
    ]
    lab.write("trace.ndjson", "\n".join(map(json.dumps, events)))
    theirs = Path(tritonparse.__file__).parent / "reproducer/templates/example.py"
    for template in ("example", theirs):
        script = lab.ask("reproduce", "trace.ndjson", "--line", 1, "--template", template)["repro_script"]
        assert (lab.folder / script).resolve().parent.parent == (lab.folder / "repro_output").resolve()
        assert lab.python(script, TRITON_INTERPRET="1").stdout == "Kernel execution finished.\n"
    assert not (lab.folder / "pwned").exists()
