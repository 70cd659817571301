import ast
import collections
import dataclasses
import gzip
import importlib
import math
import os
import pkgutil
import re
import sys
from typing import Any

import torch
import triton
import triton.language as tl


def beside_script(*parts: str) -> str:
    return os.path.join(os.path.dirname(os.path.abspath(__file__)), *parts)


def is_interpreted() -> bool:
    return os.environ.get("TRITON_INTERPRET", "").lower() in ("1", "true", "on", "yes", "y")


def gluon_layout(name: str, fields: dict[str, Any]) -> Any:
    """Only the data classes that Gluon calls layouts are ever built from a trace's text."""
    language = importlib.import_module("triton.experimental.gluon.language")
    modules = pkgutil.walk_packages(language.__path__, f"{language.__name__}.")
    for module in (language.__name__, *(module.name for module in modules)):
        found = getattr(importlib.import_module(module), name, None)
        if name.endswith("Layout") and isinstance(found, type) and dataclasses.is_dataclass(found):
            accepted = {field.name for field in dataclasses.fields(found) if field.init}
            return found(**{key: value for key, value in fields.items() if key in accepted})
    raise ValueError(f"this Triton has no layout {name!r}")


def literal_or_layout(node: ast.expr) -> Any:
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and not node.args:
        fields = {str(keyword.arg): literal_or_layout(keyword.value) for keyword in node.keywords}
        return gluon_layout(node.func.id, fields)
    return ast.literal_eval(node)


class Arguments:
    """Rebuilds a launch's arguments. Tensors that shared memory do so again."""

    def __init__(self, described: dict[str, Any], functions: dict[str, Any]) -> None:
        self.functions = functions
        self.device = "cuda" if torch.cuda.is_available() and not is_interpreted() else "cpu"
        self.generator = torch.Generator().manual_seed(0)
        self.storages: dict[Any, Any] = {}
        tensors = list(self.tensors_in(described))
        for tensor in tensors:
            self.storages.setdefault(self.address(tensor), []).append(tensor)
        for address, views in self.storages.items():
            self.storages[address] = self.filled(views).to(self.device)
        self.values = {name: self.build(argument) for name, argument in described.items()}

    def tensors_in(self, described: Any) -> Any:
        if isinstance(described, dict) and described.get("type") == "tensor":
            yield described
        elif isinstance(described, dict):
            for inner in described.values():
                yield from self.tensors_in(inner)

    def dtype(self, tensor: dict[str, Any]) -> Any:
        dtype = getattr(torch, tensor["dtype"].removeprefix("torch."), None)
        if not isinstance(dtype, torch.dtype):
            raise ValueError(f"this PyTorch has no type {tensor['dtype']!r}")
        return dtype

    def address(self, tensor: dict[str, Any]) -> Any:
        """Of its storage."""
        pointer = int(tensor.get("data_ptr", "0"), 16)
        offset = tensor.get("storage_offset", 0) * self.dtype(tensor).itemsize
        return (tensor.get("device"), pointer - offset) if pointer else id(tensor)

    def view(self, storage: Any, tensor: dict[str, Any]) -> Any:
        empty = torch.empty(0, dtype=self.dtype(tensor), device=storage.device)
        return empty.set_(storage.untyped_storage(), tensor.get("storage_offset", 0), tensor["shape"], tensor["stride"])

    def reach(self, tensor: dict[str, Any]) -> int:
        """The elements from the start of its storage to its last."""
        steps = sum((extent - 1) * stride for extent, stride in zip(tensor["shape"], tensor["stride"]))
        return int(tensor.get("storage_offset", 0) + (steps + 1 if all(tensor["shape"]) else 0))

    def saved(self, name: str) -> Any:
        path = beside_script("tensors", os.path.basename(name))
        if os.path.isfile(path):
            return gzip.open(path) if path.endswith(".gz") else open(path, "rb")
        print(f"{path!r} is not there, so that tensor gets random values.", file=sys.stderr)
        return None

    def filled(self, views: list[dict[str, Any]]) -> Any:
        file = "contents" in views[0] and self.saved(views[0]["contents"])
        contents = bytearray(file.read() if file else b"")
        size = max(len(contents), *(self.reach(view) * self.dtype(view).itemsize for view in views))
        storage = torch.zeros(size, dtype=torch.uint8)
        if contents:
            storage[: len(contents)] = torch.frombuffer(contents, dtype=torch.uint8)
            return storage
        # The narrowest view has the last word on the bytes that several share.
        for view in sorted(views, key=lambda view: -math.prod(view["shape"])):
            file = "blob_path" in view and self.saved(view["blob_path"])
            values = torch.load(file, map_location="cpu", weights_only=True) if file else self.random(view)
            first = tuple(slice(None) if stride else slice(1) for stride in view["stride"])
            self.view(storage, view)[first].copy_(values[first])
        return storage

    def random(self, tensor: dict[str, Any]) -> Any:
        dtype, shape = self.dtype(tensor), tensor["shape"]
        known = [float(tensor.get(name, "nan")) for name in ("min", "max", "mean", "std")]
        normal = torch.randn(shape, generator=self.generator, dtype=torch.float64)
        if all(map(math.isfinite, known)):
            values = (normal * known[3] + known[2]).clamp(known[0], known[1])
            return (values if dtype.is_floating_point else values.round()).to(dtype)
        # Integers may be indices, and only the smallest are sure to be in bounds.
        return (normal if dtype.is_floating_point else normal > 0).to(dtype)

    def build(self, argument: dict[str, Any]) -> Any:
        kind = argument.get("type")
        if kind == "tensor":
            return self.view(self.storages[self.address(argument)], argument)
        if kind == "TensorDescriptor":
            return self.descriptor(argument)
        if kind == "TensorWrapper":
            return triton.reinterpret(self.build(argument["base"]), self.from_repr(argument["dtype"]))
        if "items" in argument:
            items = {name: self.build(item) for name, item in argument["items"].items()}
            is_named = any(not name.isdigit() for name in items)
            return collections.namedtuple("Fields", items)(**items) if is_named else tuple(items.values())
        if kind == "function":
            return self.functions[argument["id"]]
        if kind == "constexpr" and "of" in argument:
            return tl.constexpr(self.build(argument["of"]))
        if "value" in argument:
            return float(argument["value"]) if kind == "float" else argument["value"]
        return self.from_repr(argument["repr"])

    def descriptor(self, argument: dict[str, Any]) -> Any:
        fields = {**argument, "base": self.build(argument["base"])}
        module = "triton.tools.tensor_descriptor"
        if "layout" in argument:
            module = "triton.experimental.gluon.nvidia.hopper"
            fields["layout"] = gluon_layout("NVMMASharedLayout", argument["layout"])
        descriptor = importlib.import_module(module).TensorDescriptor
        return descriptor(**{name: fields[name] for name in descriptor.__dataclass_fields__ if name in fields})

    def from_repr(self, text: str) -> Any:
        name = re.fullmatch(r"(torch|triton\.language)\.(\w+)", text)
        dtype = name and getattr(torch if name[1] == "torch" else tl, name[2], None)
        if isinstance(dtype, (torch.dtype, tl.dtype)):
            return dtype
        if tl.dtype.is_dtype(text):
            return tl.dtype(text)
        try:
            return literal_or_layout(ast.parse(text, mode="eval").body)
        except (SyntaxError, ValueError):
            raise ValueError(f"the trace has too little of this argument to rebuild it: {text!r}") from None


def rebuilt(described: dict[str, Any]) -> Any:
    return Arguments({"it": described}, {}).values["it"]


def compile_options(metadata: dict[str, Any]) -> dict[str, Any]:
    """All that this machine's back end takes; for another target, only those that mean the same everywhere."""
    if is_interpreted():
        return {}
    target = triton.runtime.driver.active.get_current_target()
    names = set(vars(triton.compiler.make_backend(target).parse_options({})))
    if metadata.get("target", {}).get("arch") != target.arch:
        names &= {"num_warps", "num_stages", "num_ctas", "enable_fp_fusion", "debug"}
    # These are paths on the machine that traced.
    names -= {"extern_libs", "ir_override"}

    def frozen(value: Any) -> Any:
        return tuple(map(frozen, value)) if isinstance(value, list) else value

    return {name: frozen(metadata[name]) for name in sorted(names) if metadata.get(name) is not None}


def provide_scratch_memory(device: str) -> None:
    # Triton 3.2 has no scratch memory.
    if hasattr(triton, "set_allocator"):
        triton.set_allocator(lambda size, alignment, stream: torch.empty(size, dtype=torch.int8, device=device))


def tensors_by_name(arguments: dict[str, Any]) -> dict[str, Any]:
    """Copies to the CPU. A descriptor stands for its tensor, and a tuple's items get names such as `pair.0`."""
    tensors = {}
    for name, value in arguments.items():
        if isinstance(value, tuple):
            keys = getattr(value, "_fields", range(len(value)))
            tensors.update(tensors_by_name({f"{name}.{key}": item for key, item in zip(keys, value)}))
        elif torch.is_tensor(value):
            tensors[name] = value.cpu()
        elif hasattr(value, "base"):
            tensors.update(tensors_by_name({name: value.base}))
    return tensors
