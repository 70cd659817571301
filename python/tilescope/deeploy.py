"""Cycle probes as a pass of Deeploy's, in place of its `ProfilingCodeGeneration`. `tilescope cycles` reads the log."""

from __future__ import annotations

import functools
import re
import subprocess
from typing import Any, Literal, get_args
from urllib.parse import quote

from Deeploy.DeeployTypes import CodeGenVerbosity, CodeTransformationPass, ExecutionBlock, NetworkContext, NodeTemplate

from . import _binary

Counter = Literal["getCycles", "x86-64", "aarch64", "cortex-m", "riscv", "posix"]

_RUNTIME = "tilescope_probes"
_COUNTERS = get_args(Counter)
_PROBE = NodeTemplate("\n${probe}\n")


@functools.cache
def _runtime_text() -> str:
    return subprocess.run([_binary.find(), "probes-runtime"], check=True, stdout=subprocess.PIPE, text=True).stdout


def _c_string(text: str) -> str:
    plain = (
        chr(byte) if (chr(byte).isalnum() and byte < 128) or chr(byte) in " _-.%;" else f"\\{byte:03o}"
        for byte in text.encode()
    )
    return '"' + "".join(plain) + '"'


class CycleProbes(CodeTransformationPass):  # type: ignore[misc]
    """Wraps each execution block in probes. Put it last in every `CodeTransformation` that is to be measured.

    The report is printed after the last block or, with `report="manual"`, by `tilescope_report()`; the buffer then
    holds `runs` inferences. `declare_counter=False` is for platforms whose headers declare `getCycles`.
    """

    def __init__(
        self,
        counter: Counter = "getCycles",
        report: Literal["auto", "manual"] = "auto",
        style: Literal["tilescope", "deeploy"] = "tilescope",
        runs: int = 16,
        declare_counter: bool = True,
        simulated: bool = False,
    ) -> None:
        super().__init__()
        if counter not in _COUNTERS or report not in ("auto", "manual") or style not in ("tilescope", "deeploy"):
            raise ValueError(f"counter is one of {_COUNTERS}, report auto or manual, and style tilescope or deeploy")
        switches = {
            "COUNTER_" + counter.upper().replace("-", "_"): True,
            "MANUAL": report == "manual",
            "STYLE_DEEPLOY": style == "deeploy",
            "HAS_GETCYCLES": not declare_counter,
        }
        self._settings = "".join(f"#define TILESCOPE_{name}\n" for name, is_on in switches.items() if is_on)
        self._settings += f'#define TILESCOPE_SOURCE "{"simulated" if simulated else "recorded"} 0 Network.c"\n'
        self._runs = runs if report == "manual" else 1
        self._style = style

    def apply(
        self,
        ctxt: NetworkContext,
        executionBlock: ExecutionBlock,
        name: str,
        verbose: CodeGenVerbosity = None,
    ) -> tuple[NetworkContext, ExecutionBlock]:
        is_first = not ctxt.is_global(_RUNTIME)
        if is_first:
            ctxt.hoistGlobalDefinition(_RUNTIME, "")
            # Deeploy copies a transformer's passes for each layer, so what blocks share is kept in the context.
            ctxt.lookup(_RUNTIME).block_ends = []
        ends: list[dict[str, str]] = ctxt.lookup(_RUNTIME).block_ends
        if ends:
            # No block knows that it is the last, so each ends the run until another comes.
            ends[-1]["probe"] = "tilescope_event(0);"
        ends.append({"probe": "tilescope_event(0);tilescope_leave();"})
        capacity = (
            f"#ifndef TILESCOPE_CAPACITY\n#define TILESCOPE_CAPACITY {2 * (len(ends) + 1) * self._runs}\n#endif\n"
        )
        ctxt.lookup(_RUNTIME).definition = f"\n{self._settings}{capacity}{_runtime_text()}"

        snippets = executionBlock.codeSnippets
        op = next((it.operatorRepresentation["nodeOp"] for it in snippets if "nodeOp" in it.operatorRepresentation), "")
        own = f" {len(ends)}:0:0:{quote(op, safe='')}:{quote(name, safe='')} ;\n"
        # A name in Deeploy's lines is one word, and `]` would end a tag.
        word = re.sub(r"[ \t\]]", "_", name)
        begin = f"tilescope_event({_c_string(' ' + word if self._style == 'deeploy' else own)});"
        executionBlock.addLeft(_PROBE, {"probe": ('tilescope_enter("");' if is_first else "") + begin})
        executionBlock.addRight(_PROBE, ends[-1])
        return ctxt, executionBlock

    def add_to(self, deployer: Any) -> None:
        """Adds the pass to each block of this deployer, and of no other. Call it before code is generated."""
        transform = deployer.codeTransform

        def with_probes(*args: Any, **kwargs: Any) -> None:
            was_done = deployer.transformed
            transform(*args, **kwargs)
            for layer in () if was_done else deployer.layerBinding.values():
                binding = layer.mapper.binder
                deployer.ctxt, _ = self.apply(deployer.ctxt, binding.executionBlock, binding.nodeName)

        deployer.codeTransform = with_probes
