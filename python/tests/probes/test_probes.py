"""The probes in C from the real Deeploy, on this machine and as bare-metal RV32."""

import re

import network
import pytest
from conftest import BINARY, ROOT, codes
from Deeploy.Targets.Generic.Bindings import BasicTransformer

from tilescope.deeploy import CycleProbes

EXAMPLE = ROOT / "examples/mlp-cycles"
WITH_MAIN = [EXAMPLE / "main.c", f"-I{EXAMPLE}"]
TYPES = ["MatMul", "Relu", "MatMul", "Relu", "MatMul", "Softmax"]


def on_rv32(lab, *arguments, **variables):
    log = lab.run(ROOT / "scripts/run-rv32", *arguments, **variables).stdout
    (lab.folder / "run.log").write_text(log)
    return log


def on_host(lab, *arguments):
    lab.run("cc", "-O2", "-Wall", "-Wextra", "-Werror", *arguments, "-lm", "-o", "program")
    log = lab.run("./program").stdout
    (lab.folder / "run.log").write_text(log)
    return log


def outputs(log):
    found = re.findall(r"^Output \w+", log, re.M)
    assert len(set(found)) == 3
    return found


def column(cycles, key):
    return [row[key] for row in cycles["operations"]]


@pytest.mark.parametrize("run", [on_host, on_rv32])
def test_instrumented_c_gives_the_same_outputs_and_a_count_for_each_block(lab, run):
    lab.write("Network.c", network.generate(("1st/fc", "act", "act", "", "x.y", "probs")))
    blocks = lab.ask("instrument", "Network.c", "--out", "probed.c")["blocks"]
    assert [it["op"] for it in blocks] == TYPES
    assert outputs(run(lab, "Network.c", *WITH_MAIN)) == outputs(run(lab, "probed.c", *WITH_MAIN))
    cycles = lab.ask("cycles", "run.log")
    assert column(cycles, "name") == [it["name"] for it in blocks]
    assert (column(cycles, "count"), column(cycles, "op")) == ([3] * 6, TYPES)
    assert min(column(cycles, "min_cycles")) > 0 or run is on_host


@pytest.mark.parametrize("counter", ["getCycles", "riscv"])
def test_with_the_probes_taken_off_the_blocks_add_up_to_the_plain_run(lab, counter):
    plain = re.findall(r"Runtime: (\d+)", on_rv32(lab, EXAMPLE / "Network.c", *WITH_MAIN))
    lab.ask("instrument", EXAMPLE / "Network.c", "--out", "probed.c", "--report", "manual", "--counter", counter)
    on_rv32(lab, "probed.c", "-DREPORT_HERE", *WITH_MAIN)
    cycles = lab.ask("cycles", "run.log")
    assert cycles["probe_cycles"] > 0
    assert cycles["total_cycles"] == pytest.approx(sum(map(int, plain)), rel=0.002)


def test_a_block_past_32_bits_is_right_with_a_wide_counter_and_suspect_without(lab):
    lab.write(
        "long.c",
        """
        #include <stdint.h>
        uint32_t getCycles(void) { uint32_t now; __asm__ __volatile__("csrr %0, mcycle" : "=r"(now)); return now; }
        __attribute__((noinline)) void spin(int trips) {
          __asm__ __volatile__("1: addi %0, %0, -1; bnez %0, 1b" : "+r"(trips));
        }
        int main(void) { spin(3000000); return 0; }
        """,
    )
    true = 2 * 3_000_000 * 1024
    lab.ask("instrument", "long.c", "--out", "probed.c", "--function", "spin", "--counter", "riscv")
    on_rv32(lab, "probed.c", SHIFT="10")
    wide = lab.ask("cycles", "run.log")
    assert true > 2**32 and (column(wide, "total_cycles"), codes(wide)) == ([pytest.approx(true, rel=1e-5)], [])

    lab.ask("instrument", "long.c", "--out", "probed.c", "--function", "spin")
    on_rv32(lab, "probed.c", SHIFT="10")
    narrow = lab.ask("cycles", "run.log")
    assert (column(narrow, "total_cycles"), codes(narrow)) == ([pytest.approx(true % 2**32, rel=1e-4)], ["likely-wrap"])


@pytest.mark.parametrize(
    ("counter", "target"),
    [("aarch64", "aarch64-none-elf"), ("cortex-m", "thumbv7em-none-eabi"), ("riscv", "riscv64-none-elf")],
)
@pytest.mark.parametrize("style", ["tilescope", "deeploy"])
def test_the_other_counters_compile_with_no_c_library(lab, counter, target, style):
    lab.write("f.c", "void say(const char *, const char *);\nint twice(int x) { return 2 * x; }\n")
    lab.ask("instrument", "f.c", "--out", "probed.c", "--function", "*", "--counter", counter, "--style", style)
    strict = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", "-ffreestanding", "-nostdlibinc"]
    lab.run("clang", f"--target={target}", *strict, "-DTILESCOPE_PRINT=say", "-O2", "-c", "probed.c")
    assert b"tilescope_logs" in (lab.folder / "probed.o").read_bytes()


def test_the_pass_measures_what_instrument_does_and_can_be_left_out(lab):
    plain = network.generate()
    lab.write("Network.c", network.generate(prepare=CycleProbes().add_to))
    assert network.generate() == plain
    log = on_rv32(lab, "Network.c", *WITH_MAIN)
    own = lab.ask("cycles", "run.log")
    assert (own["runs"], column(own, "name"), column(own, "op")) == (3, list(network.NAMES), TYPES)

    lab.write("plain.c", plain)
    lab.run(BINARY, "instrument", "plain.c", "--out", "probed.c")
    assert outputs(on_rv32(lab, "probed.c", *WITH_MAIN)) == outputs(log)
    assert column(own, "total_cycles") == pytest.approx(column(lab.ask("cycles", "run.log"), "total_cycles"), rel=0.02)


def test_the_pass_joins_a_transformer_like_any_other_and_prints_as_deeploy_does(lab, monkeypatch):
    def log_with(added):
        with monkeypatch.context() as patch:
            patch.setattr(BasicTransformer, "passes", [*BasicTransformer.passes, added])
            lab.write("Network.c", network.generate())
        log = on_rv32(lab, "Network.c", "-Wno-format", *WITH_MAIN)
        return re.sub(r"\d+ cycles", "N cycles", log), column(lab.ask("cycles", "run.log"), "total_cycles")

    (ours, our_counts), (theirs, their_counts) = map(
        log_with, [CycleProbes(style="deeploy"), network.ProfilingCodeGeneration()]
    )
    assert ours == theirs and "embed took N cycles \n" in ours
    assert our_counts == pytest.approx(their_counts, abs=200, rel=0.02)
