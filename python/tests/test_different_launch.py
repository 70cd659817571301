"""The first launch whose numbers differ, between two captures under Triton's interpreter."""

from conftest import codes

MODEL = """
    import json
    import os
    import sys

    import torch
    import triton
    import triton.language as tl

    options = json.loads(sys.argv[1])


    @triton.jit
    def scale(x, out, factor):
        at = tl.arange(0, 32)
        target = out + at
        tl.store(target, (tl.load(x + at) * factor).to(out.dtype.element_ty))


    @triton.jit
    def bump(x, STEP: tl.constexpr):
        at = tl.arange(0, 32)
        tl.store(x + at, tl.load(x + at) + tl.where(at == 5, STEP, 0.0))


    def left_over():
        return torch.full((2, 32), float(os.getpid()))


    # Only the first row of each output is ever written.
    x, first, second = torch.arange(32.0), left_over(), left_over()
    scale[(1,)](x, first, 2.0)
    state = first[0].clone() + options.get("shift", 0)
    bump[(1,)](state, options.get("step", 1.0))
    scale[(1,)](state, second.T[:, 0], options.get("factor", 3.0))
    for _ in range(options.get("more", 0)):
        bump[(1,)](state, 1.0)
"""
DIFFERS = ["different-launch"]
CORNERS = """
    import tilescope
    import torch
    import triton
    import triton.language as tl


    @triton.jit
    def copy(x, out):
        at = tl.program_id(0) * 32 + tl.arange(0, 32)
        tl.store(out + at, tl.load(x + at))


    @triton.jit
    def fill(table, VALUE: tl.constexpr):
        tl.store(tl.load(table).to(tl.pointer_type(tl.float32)) + tl.arange(0, 32), VALUE)


    for side in (0, 1):
        x, out = torch.arange(1.0, 65.0), torch.zeros(64)
        odd = x + side * (x == 21)
        launches = {
            "table": lambda: fill[(1,)](torch.tensor([out.data_ptr()]), 1.0 + side),
            "writes-beyond": lambda: copy[(1,)](odd, out[:8]),
            "reads-beyond": lambda: copy[(1,)](odd[:8], out),
            "grid": lambda: copy[(1 + side,)](x, out),
            "reshaped": lambda: copy[(1,)](x, out.view(1 + side, -1)),
            "huge": lambda: copy[(1,)](x.double() * 1e100 * (1 + side), out.double()),
        }
        for name, launch in launches.items():
            out.zero_()
            with tilescope.capture(f"{name}{side}", tensors=True):
                launch()
"""


def capture(lab, name, options, *flags):
    lab.capture("--tensors", *flags, "main.py", options, out=name, TRITON_INTERPRET="1")
    return name


def test_the_first_launch_that_writes_other_numbers_is_named_with_its_cause(lab):
    lab.write("main.py", MODEL)
    capture(lab, "before", "{}")

    def first(name, options, *flags):
        reply = lab.ask("compare", "before", capture(lab, name, options), *flags)
        found = reply["first_different_launch"]
        keys = ("position", "argument", "inputs_equal", "different_input")
        return found and (*map(found.get, keys), found["difference"]["wrong"]), codes(reply)

    assert first("same", "{}") == (None, [])
    assert first("factor", '{"factor": 4.0}') == ((2, "out", False, "factor", 31), DIFFERS)
    # A tensor that is updated in place is an input too. Only the one value that the launch wrote counts.
    assert first("shift", '{"shift": 1}') == ((1, "x", False, "x", 1), DIFFERS)
    assert first("near", '{"factor": 3.0001}', "--rtol", "1e-3") == (None, [])
    assert first("longer", '{"more": 1}') == (None, ["unchecked-output"])

    lab.write("main.py", MODEL.replace("at == 5", "at == 6"))
    assert first("edited", "{}") == ((1, "x", True, None, 2), DIFFERS)


def test_launches_whose_tensors_were_not_saved_are_not_called_equal(lab):
    lab.write("main.py", MODEL)
    reply = lab.ask("compare", capture(lab, "before", "{}"), capture(lab, "after", "{}", "--tensor-quota", "300"))
    assert (reply["first_different_launch"], reply["equal_launches"]) == (None, 0)
    assert "unchecked-output" in codes(reply)


def test_what_a_kernel_reaches_beyond_its_arguments_is_compared_or_unchecked(lab):
    lab.write("main.py", CORNERS)
    lab.with_package("main.py", TRITON_INTERPRET="1")

    def outcome(name):
        reply = lab.ask("compare", f"{name}0", f"{name}1", "--rtol", "1e-3")
        found = reply["first_different_launch"]
        return found and (found["argument"], found["inputs_equal"], found["different_input"]), codes(reply)

    assert outcome("table") == (None, ["unchecked-output"])
    assert outcome("huge") == (None, ["unchecked-output"])
    assert outcome("writes-beyond") == (("out.storage", False, "x"), DIFFERS)
    assert outcome("reads-beyond") == (("out", None, None), DIFFERS)
    assert outcome("grid") == (("out", False, "grid"), DIFFERS)
    assert outcome("reshaped") == (None, [])
