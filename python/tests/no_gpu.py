"""Lets Triton's real JIT, caches, autotuner and hooks run on CPU tensors. No kernel executes."""

import itertools
from types import SimpleNamespace

import torch
import triton
from triton.backends.compiler import GPUTarget


def pretend(arch, shared_bytes=1 << 18):
    """`arch` is 90 for NVIDIA's sm90, or a name such as "gfx942". The autotuner's timings are invented."""
    target = GPUTarget("cuda", arch, 32) if isinstance(arch, int) else GPUTarget("hip", arch, 64)
    addresses, milliseconds = itertools.count(1), itertools.cycle([0.84, 0.52, 0.61, 0.73])

    def launch(*call):
        if any(isinstance(argument, torch.Tensor) and argument.is_meta for argument in call):
            raise ValueError("Pointer argument cannot be accessed from Triton")
        details, before, after = call[6:9]
        for hook in filter(None, (before, after)):
            hook(details)

    def benchmark(run, quantiles, **options):
        run()
        return len(quantiles) * [next(milliseconds)]

    # From Triton 3.4 on, loading also gives the most threads that a block may have.
    usage = (0, 0, 1024) if hasattr(triton, "knobs") else (0, 0)
    device = SimpleNamespace(
        get_device_properties=lambda index: {"max_shared_mem": shared_bytes},
        load_binary=lambda *binary: (next(addresses), next(addresses), *usage),
        unload_module=lambda module: None,
    )
    driver = SimpleNamespace(
        utils=device,
        launcher_cls=lambda source, metadata: launch,
        get_benchmarker=lambda: benchmark,
        get_current_target=lambda: target,
        get_current_device=lambda: 0,
        get_current_stream=lambda index=0: 0,
        get_active_torch_device=lambda: torch.device("cpu"),
    )
    triton.runtime.driver.set_active(driver)
