"""What a capture saves of a call. The runtime here is a stand-in with the methods of PyPTO's."""

import json

import numpy
import torch

SAVE = """
    import ctypes, os, sys

    import numpy, torch
    from tilescope._call_arguments import save

    os.makedirs("build", exist_ok=True)
    arguments = {
        "weights": torch.ones(100),
        "view": torch.arange(1000.0).bfloat16()[2:6],
        "table": numpy.arange(5),
        "rows": int(sys.argv[1]),
        "scale": ctypes.c_float(0.5),
    }
    save("build", arguments)
    save("build", {**arguments, "rows": 0})
"""

RUNTIME = """
    import types

    class Handle:
        shape = (2, 3)

    class Worker:
        def alloc_tensor(self, shape, dtype, *, init=None):
            return Handle()

    class ChipWorker(Worker):
        def _dispatch(self, compiled, args, config, *, op):
            return op

    class DistributedWorker(Worker):
        def alloc_stacked_tensor(self, host, *, worker_ids=None):
            return Handle()

        def _submit_compiled(self, compiled, *args, config=None):
            return config

    def execute_compiled(work_dir, args): ...

    runner = types.SimpleNamespace(execute_compiled=execute_compiled)
    distributed_runner = types.SimpleNamespace(execute_distributed=lambda compiled, coerced_args, config=None: config)
"""

WORKERS = """
    import os, types

    import pypto.pypto_core, torch
    from pypto import runtime

    def compiled(folder):
        os.mkdir(folder)
        parameters = [types.SimpleNamespace(name=name) for name in ("w__ssa_v0", "y__ssa_v0")]
        return types.SimpleNamespace(output_dir=folder, _get_metadata=lambda: (parameters, [1], []))

    w, chip, host = torch.full((2, 3), 7.0), runtime.ChipWorker(), runtime.DistributedWorker()
    assert chip._dispatch(compiled("chip"), (chip.alloc_tensor((2, 3), None, init=w),), None, op="run") == "run"
    assert host._submit_compiled(compiled("host"), host.alloc_stacked_tensor(w), runtime.Handle(), config=1) == 1
    assert runtime.distributed_runner.execute_distributed(compiled("once"), [w, w], 2) == 2
"""


def left_out(folder):
    return json.loads((folder / "arguments.json").read_text())["left_out"]


def test_the_first_call_is_saved_privately_within_the_quota(lab):
    lab.write("main.py", SAVE)
    saved = lab.folder / "build/call_arguments"
    lab.with_package("main.py", 1)
    lab.capture("--tensor-quota", 0, "main.py", 1, out="none")
    assert not saved.exists()

    for rows in (-3, 4):
        lab.capture("--tensor-quota", 420, "main.py", rows, out=f"out{rows}")
        assert numpy.load(saved / "rows.npy") == rows
    assert left_out(saved) == {"weights": [100]}
    assert numpy.load(saved / "scale.npy") == 0.5
    assert numpy.load(saved / "table.npy").tolist() == [0, 1, 2, 3, 4]
    view = torch.load(saved / "view.pt")
    assert (view.tolist(), view.untyped_storage().nbytes()) == ([2, 3, 4, 5], 8)
    assert all(path.stat().st_mode & 0o077 == 0 for path in [saved, *saved.iterdir()])


def test_a_folder_of_the_users_is_left_alone(lab):
    lab.write("main.py", SAVE)
    lab.write("build/call_arguments/mine.txt", "mine")
    assert "is there already" in lab.capture("main.py", 1).stderr
    assert [path.name for path in (lab.folder / "build/call_arguments").iterdir()] == ["mine.txt"]


def test_workers_calls_are_saved_with_what_was_uploaded(lab):
    for name, text in {"__init__": "", "pypto_core": "", "runtime": RUNTIME}.items():
        lab.write(f"pypto/{name}.py", text)
    lab.write("main.py", WORKERS)
    lab.capture("main.py")
    for build, missing in {"chip": {}, "host": {"y": [2, 3]}, "once": {}}.items():
        saved = lab.folder / build / "call_arguments"
        assert (torch.load(saved / "w.pt").sum(), left_out(saved)) == (42, missing)
