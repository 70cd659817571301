"""Shared memory, held against what the real compilers allocate."""

import itertools
import json
import re

import pytest
from conftest import BINARY, codes

PRODUCT = """
    import sys

    import torch
    import triton
    import triton.language as tl
    from no_gpu import pretend

    pretend(int(sys.argv[1]) if sys.argv[1].isdigit() else sys.argv[1])


    @triton.jit
    def product(a, b, c, depth, DEPTH: tl.constexpr):
        rows, steps = tl.arange(0, 64), tl.arange(0, DEPTH)
        total = tl.zeros((64, 64), tl.float32)
        for k in range(0, depth, DEPTH):
            left = tl.load(a + rows[:, None] * 1024 + k + steps[None, :])
            right = tl.load(b + (k + steps[:, None]) * 64 + rows[None, :])
            total = tl.dot(left, right, total)
        tl.store(c + rows[:, None] * 64 + rows[None, :], (total / tl.sum(total, 1)[:, None]).to(tl.float16))


    x = torch.zeros(8, dtype=torch.float16)
    product[(1,)](x, x, x, 1024, int(sys.argv[2]), num_stages=int(sys.argv[3]))
"""
TILED = """
    import sys

    import tilelang
    import tilelang.language as T
    from tvm.target import Target


    @T.prim_func
    def tiled(a: T.Tensor((64, 2048), "float16"), b: T.Tensor((2048, 32), "float16"), c: T.Tensor((64,), "float32")):
        with T.Kernel(1, threads=128):
            left = T.alloc_shared((64, 256), "float16")
            right = T.alloc_shared((256, 32), "float16")
            total = T.alloc_fragment((64, 32), "float32")
            largest = T.alloc_fragment((64,), "float32")
            T.clear(total)
            for step in T.Pipelined(8, num_stages=3):
                T.copy(a[0, step * 256], left)
                T.copy(b[step * 256, 0], right)
                T.gemm(left, right, total)
            T.reduce_max(total, largest, dim=1)
            T.copy(largest, c)


    target = Target({"kind": "cuda", "arch": "sm_86"})
    with target:
        print(tilelang.lower(tiled, target=target).kernel_source)
"""
STATIC = """
    import tilelang
    import tilelang.language as T
    from tvm.target import Target


    @T.prim_func
    def transpose(a: T.Tensor((128, 128), "float32"), b: T.Tensor((128, 128), "float32")):
        with T.Kernel(1, threads=128):
            staged = T.alloc_shared((128, 128), "float32", scope="shared")
            T.copy(a, staged)
            for row, column in T.Parallel(128, 128):
                b[row, column] = staged[column, row]


    target = Target({"kind": "cuda", "arch": "sm_80"})
    with target:
        print(tilelang.lower(transpose, target=target).kernel_source)
"""


def only_map(lab, path):
    reply = lab.ask("memory", path)
    (shared,) = reply["memory"]
    return shared, reply


def named(shared):
    buffers = [it for it in shared["buffers"] if it["operation"] == "ttg.local_alloc"]
    return sorted((it["source"]["line"], it["size"], it.get("copies")) for it in buffers)


@pytest.mark.parametrize("arch", ["80", "90", "gfx942"])
def test_buffers_fill_the_allocators_total_and_share_bytes_only_when_apart_in_time(lab, arch):
    lab.write("main.py", PRODUCT)
    lab.capture("--passes", "main.py", arch, "32", "3")
    (metadata,) = lab.folder.glob(".triton/*/product.json")
    placed, reply = only_map(lab, "out")
    buffers = placed["buffers"]
    assert placed["peak_bytes"] == json.loads(metadata.read_text())["shared"]
    assert placed["peak_bytes"] == max(it["offset"] + it["size"] for it in buffers)
    for one, other in itertools.combinations(buffers, 2):
        if one["offset"] < other["offset"] + other["size"] and other["offset"] < one["offset"] + one["size"]:
            assert one["last_line"] < other["first_line"] or other["last_line"] < one["first_line"]
    assert "memory-overflow" not in codes(reply)

    cached, _ = only_map(lab, ".triton")
    assert (cached["peak_bytes"], named(cached)) == (placed["peak_bytes"], named(placed))
    assert [line for line, _, _ in named(cached)] == [lab.line_of("main.py", it) for it in ("left =", "right =")]
    assert {it["offset"] for it in cached["buffers"]} == {None}


def test_the_stages_that_an_overflow_advises_are_the_most_that_fit(lab):
    lab.write("main.py", PRODUCT)

    def compiled(stages):
        lab.python("main.py", "86", "128", stages, TRITON_CACHE_DIR=str(lab.folder / f"cache{stages}"))
        return only_map(lab, f"cache{stages}")

    (finding,) = [it for it in compiled(6)[1]["findings"] if it["code"] == "memory-overflow"]
    stages, size = re.search(r"num_stages=(\d)` it needs about ([\d,]+)", finding["remedy"]).groups()
    fitting, _ = compiled(int(stages))
    assert fitting["peak_bytes"] == int(size.replace(",", "")) <= fitting["limit_bytes"]
    assert compiled(int(stages) + 1)[0]["peak_bytes"] > fitting["limit_bytes"]
    assert "sm_80" in finding["remedy"] and "sm_89" not in finding["remedy"]


def test_a_target_that_is_not_known_has_no_limit(lab):
    lab.write("main.py", PRODUCT)
    lab.python("main.py", "87", "128", "3")
    shared, reply = only_map(lab, ".triton")
    assert (shared["limit_bytes"], "unchecked-memory" in codes(reply)) == (None, True)
    assert "not known" in lab.run(BINARY, "memory", ".triton").stdout


def test_tilelangs_buffers_are_those_of_its_code_and_its_macros_lead_to_the_users_lines(lab):
    lab.write("main.py", TILED)
    code = lab.capture("main.py").stdout
    shared, reply = only_map(lab, "out")
    offsets = {name: int(offset) for name, offset in re.findall(r"void\* (\w+) = .*buf_dyn_shmem \+ (\d+)", code)}
    buffers = {it["name"]: it for it in shared["buffers"]}
    assert {name: it["offset"] for name, it in buffers.items()} == offsets
    left = buffers["left"]
    assert (left["shape"], left["copies"], left["size"]) == (["64", "256"], 3, 3 * 64 * 256 * 2)
    assert left["source"]["line"] == lab.line_of("main.py", "T.copy(a")
    assert (shared["limit_bytes"], codes(reply)) == (101_376, ["memory-overflow"])
    assert "`num_stages=2` in their loop" in reply["findings"][0]["remedy"]

    stages = lab.ask("passes", "out")["compilations"][0]["stages"]
    lowered = next(at for at, it in enumerate(stages) if it["name"] == "tl.LowerTileOp")
    for stage in (lowered, len(stages) - 1):
        lines = lab.source_lines(0, stage)
        for word, call in (("ldmatrix", "T.gemm"), ("mma", "T.gemm"), ("AllReduce", "T.reduce_max")):
            assert {line for text, line in lines if word in text} == {lab.line_of("main.py", call)}, (stage, word)


def test_a_shape_of_64_bit_extents_is_read_whole(lab):
    wide = STATIC.replace("T.alloc_shared((128, 128)", "T.alloc_shared((T.int64(128), T.int64(128))")
    # `T.copy` takes no such shape.
    copy = "for i, j in T.Parallel(128, 128):\n                staged[i, j] = a[i, j]"
    lab.write("main.py", wide.replace("T.copy(a, staged)", copy))
    lab.capture("main.py")
    (staged,) = only_map(lab, "out")[0]["buffers"]
    assert (staged["shape"], staged.get("copies"), staged["size"]) == (["128", "128"], None, 128 * 128 * 4)


def test_fewer_stages_are_not_advised_where_another_loop_would_still_overflow(lab):
    second_loop = """
        for k in tl.range(0, depth, DEPTH, num_stages=5):
            left = tl.load(c + rows[:, None] * 1024 + k + steps[None, :])
            total = tl.dot(left, tl.load(a + (k + steps[:, None]) * 64 + rows[None, :]), total)
        tl.store("""
    lab.write("main.py", PRODUCT.replace("\n        tl.store(", second_loop))
    lab.python("main.py", "86", "128", "6")
    (finding,) = [it for it in only_map(lab, ".triton")[1]["findings"] if it["code"] == "memory-overflow"]
    assert finding["remedy"].startswith("Use smaller blocks")


def test_static_shared_memory_has_its_own_limit(lab):
    lab.write("main.py", STATIC)
    assert re.search(r"__shared__ .*float staged\[16384\]", lab.capture("main.py").stdout)
    shared, reply = only_map(lab, "out")
    assert shared["peak_bytes"] < shared["limit_bytes"]
    assert "65,536 bytes of static shared memory" in reply["findings"][0]["message"]
    assert not any(gpu["fits"] for gpu in reply["plans"][0]["gpus"])


def test_the_gate_holds_the_autotuners_new_choice_against_its_old_one(lab):
    tuned = "triton.autotune([triton.Config({'DEPTH': int(it)}) for it in sys.argv[2:]], key=[])(product)"
    launch = "product[(1,)](x, x, x, 1024, int(sys.argv[2]), num_stages=int(sys.argv[3]))"
    lab.write("main.py", PRODUCT.replace(launch, f"{tuned}[(1,)](x, x, x, 1024)"))
    # The stand-in's second time is its shortest, so the second configuration wins.
    lab.capture("main.py", "80", "128", "32", out="small")
    lab.capture("main.py", "80", "32", "128", out="large")
    lab.run(BINARY, "compare", "large", "small", "--fail-on", "shared")
    failed = lab.run(BINARY, "compare", "small", "large", "--fail-on", "shared", status=1)
    assert "rose from 16,384 to 65,536" in failed.stdout + failed.stderr
