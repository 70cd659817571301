from conftest import codes

KERNELS = """
    import sys

    import tilelang
    import tilelang.cpu.language as T
    import torch

    ON_CPU = {"target": "c", "execution_backend": "cython"}


    def triple(size):
        @T.prim_func
        def triple(src: T.Tensor((size,), "float32"), dst: T.Tensor((size,), "float32")):
            with T.Kernel(1):
                for i in T.serial(size):
                    dst[i] = src[i] * 3.1

        return triple
"""


def caches(reply):
    return [(it["cache"], it["cache_source"], it["passes"] > 0) for it in reply["compilations"]]


def test_a_cpu_kernel_gives_the_same_numbers_and_is_mapped_to_its_source(lab):
    lab.write(
        "main.py",
        KERNELS,
        """
        source, result = torch.linspace(-1, 1, 8), torch.zeros(8)
        tilelang.compile(triple(8), **ON_CPU)(source, result)
        print("result", result.numpy().tobytes().hex(), bool(result.any()))
        """,
    )
    captured, plain = lab.capture("main.py"), lab.python("main.py", TILELANG_DISABLE_CACHE="1")
    assert captured.stdout.split("result ")[1] == plain.stdout.split("result ")[1]
    assert captured.stdout.endswith("True\n")

    reply = lab.ask("passes", "out")
    (compilation,) = reply["compilations"]
    stages = compilation["stages"]
    assert (reply["status"], codes(reply), compilation["passes"]) == ("succeeded", [], 61)
    assert [it["kind"] for it in stages if it["kind"] != "pass"] == ["frontend", "codegen", "jit", "jit"]
    assert any(it["depth"] > 0 for it in stages)
    for stage in (0, 61, 62):
        stores = {line for text, line in lab.source_lines(0, stage) if "3.1" in text or "3.0999" in text}
        assert stores == {lab.line_of("main.py", "* 3.1")}, stages[stage]["name"]


def test_each_cache_layer_is_named_and_a_hit_is_explained(lab):
    lab.write(
        "main.py",
        KERNELS,
        """
        decorated = tilelang.jit(**ON_CPU)(triple)
        for size in map(int, sys.argv[1:]):
            decorated(size) if size > 0 else tilelang.compile(triple(-size), **ON_CPU)
        """,
    )
    lab.capture("main.py", 8, 16, -8, 8, 8)
    hits = [("hit", "memory", False), ("hit", "decorator", False)]
    assert caches(lab.ask("passes", "out")) == [("miss", None, True)] * 2 + hits

    assert "came from the disk cache" in lab.capture("main.py", 16, out="warm").stderr
    warm = lab.ask("passes", "warm")
    assert (caches(warm), codes(warm)) == ([("hit", "disk", False)], ["no-passes"])

    lab.capture("--no-cache", "main.py", 16, out="forced")
    assert caches(lab.ask("passes", "forced")) == [("disabled", None, True)]


def test_threads_and_subprocesses_are_kept_apart(lab):
    lab.write(
        "main.py",
        KERNELS,
        """
        import os
        import subprocess

        if sys.argv[1:]:
            tilelang.compile(triple(40), **ON_CPU)
        else:
            tilelang.compile(triple(50), **ON_CPU)
            if os.fork() == 0:
                tilelang.compile(triple(30), **ON_CPU)
                os._exit(0)
            os.wait()
            tilelang.par_compile([triple(10), triple(20)], num_workers=2, **ON_CPU)
            subprocess.run([sys.executable, __file__, "child"], check=True)
        """,
    )
    lab.capture("main.py")
    reply = lab.ask("passes", "out")
    assert ([it["passes"] for it in reply["compilations"]], codes(reply)) == ([61] * 5, [])
    owners = []
    for size in (10, 20, 30, 40, 50):
        found = lab.ask("passes", "out", "--find", f"({size},)")["found"]
        owners += [at for at, it in enumerate(found) if it["finds"]]
    assert sorted(owners) == [0, 1, 2, 3, 4]


def test_lowering_for_cuda_and_hip_needs_no_device(lab):
    lab.write(
        "main.py",
        """
        import tilelang
        import tilelang.language as T
        from tvm.target import Target


        @T.prim_func
        def spread(src: T.Tensor((128,), "float32"), dst: T.Tensor((128,), "float32")):
            with T.Kernel(1, threads=128):
                for i in T.Parallel(128):
                    dst[i] = src[i] + 7.5


        for target in map(Target, [{"kind": "cuda", "arch": "sm_80"}, {"kind": "hip", "mcpu": "gfx942"}]):
            with target:
                tilelang.lower(spread, target=target)
        """,
    )
    lab.capture("main.py")
    reply = lab.ask("passes", "out")
    assert ([it["name"] for it in reply["compilations"]], codes(reply)) == (["spread"] * 2, [])
    for at, target in enumerate(["cuda", "hip"]):
        stages = reply["compilations"][at]["stages"]
        assert target in stages[-1]["name"]
        stores = [line for text, line in lab.source_lines(at, len(stages) - 1) if "dst[" in text]
        assert stores == [lab.line_of("main.py", "+ 7.5")]


def test_a_failure_that_the_script_catches_is_still_recorded(lab):
    lab.write(
        "main.py",
        KERNELS,
        """
        def refuse(function, module, context):
            raise ValueError("no room for this")


        original = tilelang.transform.FlattenBuffer
        tilelang.transform.FlattenBuffer = lambda: tilelang.tvm.tirx.transform.prim_func_pass(refuse, 0, name="Refuse")
        try:
            tilelang.compile(triple(8), **ON_CPU)
        except ValueError:
            print("caught")
        tilelang.transform.FlattenBuffer = original

        try:
            tilelang.compile(triple(9), compile_flags=["--no-such-flag"], **ON_CPU)
        except Exception:
            print("caught")
        """,
    )
    assert lab.capture("main.py").stdout.count("caught") == 2
    reply = lab.ask("passes", "out")
    failed = [[it["name"] for it in own["stages"] if it["status"] == "failed"] for own in reply["compilations"]]
    assert (reply["status"], failed) == ("failed", [["Refuse"], ["native_compile"]])
    assert "no room for this" in reply["findings"][0]["message"]
    assert reply["findings"][0]["location"]["line"] == lab.line_of("main.py", "T.Kernel(1)")


def test_the_collectors_own_troubles_become_findings(lab):
    lab.write(
        "main.py",
        KERNELS,
        """
        tilelang.__version__ = "0.1.150"
        tilelang.tvm.IRModule.script = None
        tilelang.JITKernel.get_kernel_source = lambda kernel, **options: "something else"
        tilelang.disable_cache()
        print(tilelang.compile(triple(8), **ON_CPU).prim_func.attrs["global_symbol"])
        """,
    )
    assert lab.capture("main.py").stdout.endswith("triple\n")
    reply = lab.ask("passes", "out")
    assert (reply["status"], codes(reply)) == ("succeeded", ["code-mismatch", "collector-fault", "unknown-version"])
