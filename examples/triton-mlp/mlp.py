import torch
import triton
import triton.language as tl


@triton.jit
def squash(x):
    return x / (1 + tl.abs(x))


@triton.jit
def gate(x):
    return x * squash(x)


@triton.autotune([triton.Config({"ROWS": 32}, num_warps=2), triton.Config({"ROWS": 64}, num_warps=4)], key=["rows"])
@triton.jit
def project(x, weight, out, rows, depth, ROWS: tl.constexpr, WIDTH: tl.constexpr):
    row = tl.program_id(0) * ROWS + tl.arange(0, ROWS)[:, None]
    column = tl.arange(0, WIDTH)[None, :]
    step = tl.arange(0, 16)
    total = tl.zeros((ROWS, WIDTH), tl.float32)
    for start in range(0, depth, 16):
        left = tl.load(x + row * depth + start + step[None, :])
        right = tl.load(weight + (start + step[:, None]) * WIDTH + column)
        total += tl.dot(left, right)
    tl.store(out + row * WIDTH + column, total.to(tl.float16))


@triton.jit
def mix(a, b, out, count, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    first = gate(tl.load(a + at, mask=at < count))
    second = gate(tl.load(b + at, mask=at < count))
    tl.store(out + at, first + second, mask=at < count)


def run(device):
    torch.manual_seed(1)
    x, weight = (torch.randn(shape, device=device).half() for shape in [(128, 64), (64, 32)])
    out = torch.zeros(128, 32, device=device).half()
    for _ in range(2):
        project[lambda meta: (128 // meta["ROWS"],)](x, weight, out, 128, 64, WIDTH=32)
    for count in [96, 112, 128, 192, 400, 1008]:
        a = torch.randn(count, device=device)
        # A block that follows the size costs a compilation for each new size.
        mix[(1,)](a, a, torch.zeros_like(a), count, BLOCK=triton.next_power_of_2(count))
