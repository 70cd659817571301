"""Prints the microseconds that a launch takes. With `tritonparse FOLDER`, TritonParse traces it."""

import sys
import time

import no_gpu
import torch

LAUNCHES = 5000

no_gpu.pretend(90)
if sys.argv[1:2] == ["tritonparse"]:
    from tritonparse.structured_logging import init

    init(sys.argv[2], enable_trace_launch=True)

from mlp import mix  # noqa: E402

tensors = [torch.zeros(1024) for _ in range(3)]
mix[(1,)](*tensors, 16, BLOCK=1024)
began = time.perf_counter()
for at in range(LAUNCHES):
    mix[(1,)](*tensors, 16 * (at % 64 + 1), BLOCK=1024)
print((time.perf_counter() - began) / LAUNCHES * 1e6, LAUNCHES, file=sys.stderr)
