from conftest import ROOT, codes

MLP = (ROOT / "examples/triton-mlp/mlp.py").read_text()
START = """
    import no_gpu
    import torch
    import triton
    import triton.language as tl

    no_gpu.pretend(90)
"""


def test_a_capture_tells_what_tritonparses_trace_of_the_same_script_does(lab):
    lab.write("mlp.py", MLP)
    lab.write("main.py", START, "import mlp; mlp.run('cpu')")
    lab.capture("--statistics", "--sass", "main.py")
    ours, theirs = (
        lab.ask("kernels", path, "--lines", "--launches") for path in ["out", ROOT / "examples/triton-mlp/triton-sm90"]
    )

    def told(kernel):
        rows = [{**row, "time": None} for row in kernel["launch_table"]["rows"]]
        lines = {line: place[1] for line, place in kernel["line_map"]["ttgir"].items()}
        return [kernel[key] for key in ("name", "variant", "stages", "shared_bytes", "registers")], rows, lines

    assert list(map(told, ours["kernels"])) == list(map(told, theirs["kernels"]))
    assert ours["tunings"][0]["configs"] == theirs["tunings"][0]["configs"]
    assert codes(ours) == ["many-compilations"]
    assert all(it["compile_ms"] > 0 for it in ours["kernels"])
    launch = lab.query(kind="launch", kernel={"build": "out", "compilation": 2}, position=0)
    assert -5 < float(dict(dict(launch["arguments"])["a"])["min"]) < -1
    assert "mix[(1,)]" in next(it["loc"] for it in launch["stack"] if it["name"] == "run")

    lab.capture("--kernel", "mi?", "--passes", "--no-launches", "main.py", out="some")
    kernels = lab.ask("kernels", "some")["kernels"]
    assert [(it["name"], it["launches"]) for it in kernels] == [("mix", 0)] * 4
    stages = lab.ask("passes", "some", "--build", "some")["compilations"][3]["stages"]
    assert "TritonGPUCoalesce" in [it["name"] for it in stages]


def test_failed_builds_have_their_lines_and_their_finished_stages(lab):
    lab.write(
        "main.py",
        START,
        """
        @triton.jit
        def steps():
            return tl.arange(0, 24)


        @triton.jit
        def uneven(out):
            tl.store(out + steps(), 1.0)


        @triton.jit
        def misspelt(out):
            value = tl.inline_asm_elementwise("nonsense $0, $1;", "=r,r", [tl.load(out)], tl.float32, True, 1)
            tl.store(out, value)


        for kernel in (uneven, misspelt):
            try:
                kernel[(1,)](torch.zeros(32))
            except Exception as error:
                print("caught", type(error).__name__)
        """,
    )
    printed = lab.capture("main.py").stdout
    assert "caught CompilationError" in printed and "caught PTXASError" in printed
    reply = lab.ask("kernels", "out")
    assert [(it["status"], it["stages"]) for it in reply["kernels"]] == [
        ("failed", []),
        ("failed", ["ttir", "ttgir", "llir", "ptx"]),
    ]
    lines = [lab.line_of("main.py", text) for text in ("tl.arange(0, 24)", "nonsense")]
    assert [it["location"]["line"] for it in reply["findings"]] == lines
    assert "power of 2" in reply["findings"][0]["message"]


def test_a_block_records_only_itself_and_leaves_other_hooks_alone(lab):
    lab.write("mlp.py", MLP)
    lab.write(
        "main.py",
        START,
        """
        import mlp
        import tilescope

        calls, a = [], torch.zeros(512)
        triton.knobs.compilation.listener = lambda **report: calls.append("compiled")
        triton.knobs.runtime.launch_enter_hook.add(lambda details: calls.append(details.get()["own"]))
        mlp.mix.launch_metadata = lambda grid, metadata, arguments: {"own": arguments["count"]}


        def backend(graph, inputs):
            mlp.mix[(1,)](a, a, a, 256, BLOCK=256)
            return graph.forward


        mlp.mix[(1,)](a, a, a, 16, BLOCK=128)
        with tilescope.capture("out"):
            mlp.mix[(1,)](a, a, a, 32, BLOCK=128)
            torch.compile(lambda x: x + 1, backend=backend)(a)
        mlp.mix[(1,)](a, a, a, 512, BLOCK=512)
        print(*calls)
        """,
    )
    assert lab.with_package("main.py").stdout == "compiled 16 32 compiled 256 compiled 512\n"
    reply = lab.ask("kernels", "out")
    found = [(it["variant"], it["launches"], it["torch_frame"], "ptx" in it["stages"]) for it in reply["kernels"]]
    assert (found, codes(reply)) == ([("BLOCK=128", 1, None, True), ("BLOCK=256", 1, "0/0", True)], [])


def test_tritonparses_interface_works_by_changing_the_import(lab):
    lab.write("mlp.py", MLP)
    lab.write(
        "main.py",
        START,
        """
        import mlp
        from tilescope.tritonparse.context_manager import TritonParseManager
        from tilescope.tritonparse.parse.utils import unified_parse
        from tilescope.tritonparse.structured_logging import init, init_with_env

        init_with_env()
        mlp.run("cpu")
        unified_parse("logs", out="parsed", overwrite=True)

        with TritonParseManager(enable_trace_launch=True, enable_tensor_blob_storage=True, out="managed") as manager:
            mlp.run("cpu")
        assert manager.output_link.endswith("managed")

        init("saved", enable_trace_launch=True, enable_tensor_blob_storage=True, tensor_storage_quota=1000)
        mlp.run("cpu")
        """,
    )
    variables = {"TRITON_TRACE": "logs", "TRITON_TRACE_LAUNCH": "1", "TRITONPARSE_KERNEL_ALLOWLIST": "mix"}
    assert lab.with_package("main.py", **variables).stdout.count("tritonparse log file list: ") == 2
    for folder in ("parsed", "managed"):
        assert lab.ask("info", folder)["kernels"] == [{"name": "mix", "launches": 6}]
    assert 0 < sum(file.stat().st_size for file in (lab.folder / "saved/tensors").iterdir()) <= 1000
    assert "not-recorded" in codes(lab.ask("kernels", "saved"))

    # TritonParse's own tools read what came of it.
    (parsed,) = (lab.folder / "parsed").glob("*.gz")
    assert "Total: 6 of 6 launches" in lab.python("-m", "tritonparse", "info", parsed, "--kernel", "mix").stdout
    check = (
        "import sys; from tritonparse.validation.json_validator import validate_trace_file as v; print(v(sys.argv[1]))"
    )
    assert "'valid': True" in lab.python("-c", check, parsed).stdout
