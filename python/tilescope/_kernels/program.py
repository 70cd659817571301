"""A kernel that is compiled for some shapes, and the binary's answers about it."""

from __future__ import annotations

import inspect
import itertools
import json
import re
import subprocess
import tempfile
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from .. import _binary
from . import arrays

if TYPE_CHECKING:
    from ..runtime import RunConfig


class KernelError(Exception):
    """A kernel cannot be compiled or run. `findings` are those of `tilescope check --json`."""

    def __init__(self, message: str, findings: Sequence[Mapping[str, Any]] = ()) -> None:
        super().__init__(message)
        self.findings = list(findings)


class KernelWarning(UserWarning):
    """A kernel has a fault that does not stop it."""


class Function(NamedTuple):
    name: str
    func_type: str


class Program:
    """The IR after the last pass."""

    def __init__(self, text: str, functions: Sequence[Mapping[str, Any]]) -> None:
        self._text = text
        self.functions = {it["name"]: Function(it["name"], it["kind"]) for it in functions}

    def as_python(self) -> str:
        return self._text

    __str__ = as_python


def _explained(finding: Mapping[str, Any]) -> str:
    return " ".join(filter(None, [finding["message"], finding.get("remedy"), f"[{finding['code']}]"]))


def _for_python(reason: str) -> str:
    """The binary speaks of its flags."""
    reason = reason.replace("--shape gives", "the argument is")
    return re.sub(r"give --shape .*", "pass sample tensors, as in `kernel.compile(a, b, out)`", reason)


def _place(finding: Mapping[str, Any]) -> tuple[str, int]:
    location = finding["location"] or {}
    return location.get("file", "kernel"), location.get("line") or 0


class Specialisation:
    """What the binary needs to know of one entry, for one set of shapes."""

    def __init__(self, file: str, modules: Mapping[str, tuple[str, str]], options: Sequence[str]) -> None:
        self._file, self._modules, self._options = file, json.dumps(modules), list(options)
        self.key = (self._modules, *options)
        self._warned: set[str] = set()

    def ask(self, command: str, *options: str) -> dict[str, Any]:
        with tempfile.TemporaryDirectory(prefix="tilescope-") as folder:
            modules = Path(folder, "modules.json")
            modules.write_text(self._modules, encoding="utf-8")
            line = [
                _binary.find(),
                command,
                "--json",
                f"--modules={modules}",
                *self._options,
                *options,
                "--",
                self._file,
            ]
            done = subprocess.run(line, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8", check=False)
        reply: dict[str, Any] = json.loads(done.stdout or "{}")
        findings = reply.get("findings", [])
        errors = ["{}:{}: {}".format(*_place(it), _explained(it)) for it in findings if it["severity"] == "error"]
        if done.returncode != 0:
            reason = reply.get("error") or "\n".join(errors) or done.stderr
            raise KernelError(_for_python(reason), findings)
        for finding in findings:
            if finding["severity"] == "warning" and finding["message"] not in self._warned:
                self._warned.add(finding["message"])
                warnings.warn_explicit(_explained(finding), KernelWarning, *_place(finding))
        return reply

    def compile(self, out: Path | None) -> tuple[Path, Program]:
        reply = self.ask("compile", *([f"--out={out}"] if out else []))
        folder = Path(reply["out"]).resolve()
        last = folder / "passes_dump" / reply["snapshots"][-1]
        return folder, Program(last.read_text(encoding="utf-8"), reply["functions"])


def bound(signature: inspect.Signature, args: Sequence[Any], kwargs: Mapping[str, Any]) -> dict[str, Any]:
    try:
        arguments = signature.bind_partial(*args, **kwargs)
    except TypeError as error:
        advice = "These are the kernel's own arguments; the compiler's options go in `config=RunConfig(...)`."
        raise TypeError(f"{error}. {advice}") from None
    arguments.apply_defaults()
    return dict(arguments.arguments)


class CompiledProgram:
    """`output_dir` is the build folder, which also gets the timeline of the latest call. `program` is the IR."""

    def __init__(self, specialisation: Specialisation, signature: inspect.Signature, config: RunConfig) -> None:
        self._specialisation, self._signature, self._config = specialisation, signature, config
        out = config.save_kernels_dir
        self.output_dir, self.program = specialisation.compile(Path(out) if out else None)
        parameters = json.loads((self.output_dir / "compiled_meta.json").read_text(encoding="utf-8"))["params"]
        self._parameters = dict(zip(signature.parameters, parameters))

    def __call__(self, *args: Any, config: RunConfig | None = None, **kwargs: Any) -> Any:
        """Outputs that are passed are written in place. Those that are left out are returned."""
        given, threads = bound(self._signature, args, kwargs), (config or self._config).threads
        self._refuse_shared_outputs(given)
        with tempfile.TemporaryDirectory(prefix="tilescope-") as name:
            folder = Path(name)
            options = self._hand_over(given, folder) + ([f"--threads={threads}"] if threads else [])
            options.append(f"--timeline-to={self.output_dir}")
            reply = self._specialisation.ask("run", "--engine=compiled", f"--out={folder / 'out'}", *options)
            return self._take_back(given, reply["outputs"])

    def _refuse_shared_outputs(self, given: Mapping[str, Any]) -> None:
        """Each array travels as a copy, so an input would miss what is written, and one output would undo another."""
        tensors = [name for name in self._parameters if arrays.is_array(given.get(name))]
        for first, second in itertools.combinations(tensors, 2):
            are_inputs = all(self._parameters[name]["direction"] == "In" for name in (first, second))
            if not are_inputs and arrays.overlap(given[first], given[second]):
                raise ValueError(
                    f"`{first}` and `{second}` share memory, and the kernel writes it. "
                    "Pass a copy for one of them, or use one `pl.InOut` parameter for both."
                )

    def _hand_over(self, given: Mapping[str, Any], folder: Path) -> list[str]:
        options = []
        for name, parameter in self._parameters.items():
            value = given.get(name)
            if value is None and parameter["direction"] != "Out":
                raise TypeError(f"the kernel needs `{name}`")
            if value is not None and arrays.is_array(value) != (parameter["shape"] is not None):
                raise TypeError(f"`{name}` must be a {'number' if arrays.is_array(value) else 'tensor'}")
            if arrays.is_array(value):
                arrays.save(folder / f"{parameter['name']}.npy", value)
                options.append(f"--inputs={folder}")
            elif value is not None:
                number = value.item() if hasattr(value, "item") else getattr(value, "value", value)
                options.append(f"--scalar={parameter['name']}={number + 0}")
        return list(dict.fromkeys(options))

    def _take_back(self, given: Mapping[str, Any], outputs: Sequence[Mapping[str, Any]]) -> Any:
        like = next(filter(arrays.is_array, given.values()), None)
        own = {it["name"]: (given.get(name), it["direction"]) for name, it in self._parameters.items()}
        results = []
        for output in outputs:
            array, direction = own.get(output["name"], (None, "Out"))
            values = arrays.load(Path(output["file"]), output["data_type"], like if array is None else array)
            if array is None:
                results.append(values)
            # As on the device, an input is not copied back.
            elif direction != "In":
                arrays.assign(array, values)
        return (results[0] if len(results) == 1 else tuple(results)) if results else None
