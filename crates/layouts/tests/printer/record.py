"""Records what Triton's own printer says about seeded random layouts. It needs Triton 3.9, and no GPU.

    python record.py > recorded.txt

Each line is a type, its totals and some of its elements, with tabs between them. For a distributed layout the totals
are the threads, the registers of a thread and the copies, and `3,5=17:2` is an element, its thread and its register.
For a shared layout there are no totals, and `3,5=101` is an element and its offset in elements.
"""

from __future__ import annotations

import argparse
import itertools
import random
import re
from collections.abc import Callable
from typing import Any

from triton._C.libtriton import gluon_ir, ir
from triton.experimental.gluon import language as gl

Element = tuple[int, ...]
# A layout, a shape and the bits of an element.
Case = tuple[Any, list[int], int]

# The printer's time grows with the number of places.
MAX_PLACE_BITS = 16


def power(rng: random.Random, low: int, high: int) -> int:
    return 1 << rng.randint(low, high)


def factors(rng: random.Random, bits: int, rank: int) -> list[int]:
    """Gives `rank` numbers whose product is 2 ** bits."""
    sizes = [1] * rank
    for _ in range(bits):
        sizes[rng.randrange(rank)] *= 2
    return sizes


def random_shape(rng: random.Random, rank: int) -> list[int]:
    if rank > 1 and rng.random() < 0.15:
        shape = random_shape(rng, rank - 1)
        shape.insert(rng.randrange(rank), 1)
        return shape
    return factors(rng, rng.randint(1, 14), rank)


def unit_vectors(shape: list[int]) -> list[list[int]]:
    return [
        [1 << bit if other == dimension else 0 for other in range(len(shape))]
        for dimension, size in enumerate(shape)
        for bit in range(size.bit_length() - 1)
    ]


def shuffled_bases(rng: random.Random, count: int, rank: int) -> list[list[int]]:
    zeros = rng.randint(0, min(2, count))
    bases = unit_vectors(factors(rng, count - zeros, rank)) + [[0] * rank] * zeros
    rng.shuffle(bases)
    return bases


def blocked(rng: random.Random, rank: int) -> Any:
    per_thread = factors(rng, rng.randint(0, 4), rank)
    lanes = factors(rng, rng.choice([5, 6]), rank)
    return gl.BlockedLayout(per_thread, lanes, factors(rng, rng.randint(0, 3), rank), rng.sample(range(rank), rank))


def linear(rng: random.Random, rank: int) -> Any:
    registers = rng.randint(0, 4)
    bases = shuffled_bases(rng, registers + 5 + rng.randint(0, 3), rank)
    shape = [max(1, 2 * max(basis[dimension] for basis in bases)) for dimension in range(rank)]
    return gl.DistributedLinearLayout(bases[:registers], bases[registers:][:5], bases[registers:][5:], [], shape)


def mma2(rng: random.Random, rank: int) -> Any:
    instruction = [1] * (rank - 2) + [rng.choice([8, 16, 16]), 8]
    return gl.NVMMADistributedLayout([2, 0], factors(rng, rng.randint(0, 3), rank), instruction)


def mma3(rng: random.Random, rank: int) -> Any:
    return gl.NVMMADistributedLayout([3, 0], [power(rng, 2, 3), power(rng, 0, 1)], [16, power(rng, 3, 8), 16])


def mfma(rng: random.Random, rank: int) -> Any:
    instruction = rng.choice([[32, 32, 8], [16, 16, 16], [32, 32, 16], [16, 16, 32], [64, 4, 64], [4, 64, 64]])
    transposed = instruction[0] == 64 or rng.random() < 0.5
    tiles = [1] * (rank - 2) + factors(rng, rng.randint(0, 2), 2)
    warps = factors(rng, rng.randint(0, 3), rank)
    return gl.amd.AMDMFMALayout(rng.randint(2, 4), instruction, transposed, warps, rng.choice([32, 32, 64]), tiles)


def wmma(rng: random.Random, rank: int) -> Any:
    version = rng.randint(1, 3)
    registers = rng.randint(0, 2)
    bases = shuffled_bases(rng, registers + rng.randint(1, 3), rank)
    instruction = [16, 16, power(rng, 5, 6) if version == 3 else 16]
    return gl.amd.AMDWMMALayout(
        version, rng.random() < 0.5, bases[registers:], bases[:registers], instruction, [], rank
    )


def operand_of(parent_of: Callable[[random.Random, int], Any]) -> Callable[[random.Random, int], Any]:
    def operand(rng: random.Random, rank: int) -> Any:
        parent = parent_of(rng, rank)
        width = 0 if parent_of is blocked else power(rng, 0, 4)
        if parent_of is wmma:
            width = power(rng, 3 if parent.version == 1 else 2, 4)
        return gl.DotOperandLayout(0 if parent_of is mma3 else rng.randint(0, 1), parent, width)

    return operand


# Each kind of distributed layout, with the ranks that it can have.
DISTRIBUTED = [(blocked, [1, 2, 3, 4]), (linear, [1, 2, 3]), (mma3, [2]), (operand_of(mma3), [2])]
DISTRIBUTED += [(kind, [2, 2, 3]) for kind in [mma2, mfma, wmma, *map(operand_of, [blocked, mma2, mfma, wmma])]]


def distributed(rng: random.Random) -> Case:
    kind, ranks = rng.choice(DISTRIBUTED)
    rank = rng.choice(ranks)
    layout = kind(rng, rank)
    while rank > 1 and rng.random() < 0.2:
        layout = gl.SliceLayout(rng.randrange(rank), layout)
        rank -= 1
    return layout, random_shape(rng, rank), 16


def swizzled(rng: random.Random) -> Case:
    rank = rng.randint(1, 3)
    layout = gl.SwizzledSharedLayout(
        power(rng, 0, 4), power(rng, 0, 2), power(rng, 0, 4), rng.sample(range(rank), rank)
    )
    return layout, random_shape(rng, rank), power(rng, 3, 6)


def nvmma(rng: random.Random) -> Case:
    width = rng.choice([0, 32, 64, 128])
    bits = power(rng, 3, 6)
    rank = rng.randint(2 if width else 1, 3)
    transposed = (width > 0 or rank == 2) and rng.random() < 0.5
    padded = width == 128 and bits == 8 and rng.random() < 0.5
    shape = random_shape(rng, rank)
    if width:
        shape = [power(rng, 3, 9)] + [power(rng, 0, 2)] * (rank - 2) + [8 * width // bits * power(rng, 0, 2)]
        if transposed:
            shape.reverse()
    return gl.NVMMASharedLayout(width, bits, rank, transposed, padded), shape, bits


def shared_linear(rng: random.Random) -> Case:
    shape = factors(rng, rng.randint(2, 10), rng.randint(1, 3))
    bases = unit_vectors(shape)
    rng.shuffle(bases)
    for _ in range(3):
        target, source = rng.sample(range(len(bases)), 2)
        bases[target] = [left ^ right for left, right in zip(bases[target], bases[source])]
    return gl.SharedLinearLayout(bases), shape, power(rng, 3, 6)


def read_distributed(view: str, shape: list[int]) -> tuple[str, dict[Element, str]]:
    """Reads a tensor view, whose cells look like `T0:1|T4:1`."""
    cells = [cell.strip(" []\n") for cell in re.split(r",|\]\n", view) if "T" in cell]
    places = re.findall(r"T(\d+):(\d+)", view)
    threads = len({thread for thread, _ in places})
    totals = f"{threads} {len(places) // threads} {cells[0].count('T')}"
    elements = list(itertools.product(*map(range, shape)))
    assert len(cells) == len(elements)
    return totals, {element: cell.split("|")[0].strip(" T") for element, cell in zip(elements, cells)}


def read_shared(view: str) -> tuple[str, dict[Element, str]]:
    """Reads a hardware view, whose lines look like `Offset: 4 -> (1,2)`."""
    offsets: dict[Element, str] = {}
    for offset, element in re.findall(r"Offset: (\d+) -> \((.*)\)", view):
        offsets.setdefault(tuple(map(int, element.split(","))), offset)
    return "", offsets


def record(builder: Any, case: Case, rng: random.Random, every_element: bool) -> str | None:
    layout, shape, bits = case
    attribute = layout._to_ir(builder)
    element_type = getattr(builder, f"get_int{bits}_ty")()
    bases = builder.to_linear_layout(attribute, shape)
    if isinstance(bases, gl.SharedLinearLayout):
        if len(bases.offset_bases) > MAX_PLACE_BITS:
            return None
        text = builder.get_shared_mem_desc_ty(element_type, shape, attribute, shape)
        totals, places = read_shared(layout.format_hardware_view(shape))
    else:
        if len(bases.reg_bases + bases.lane_bases + bases.warp_bases) > MAX_PLACE_BITS:
            return None
        text = builder.get_distributed_ty(element_type, shape, attribute)
        totals, places = read_distributed(layout.format_tensor_view(shape), shape)
    elements = list(places)
    if not every_element:
        # The unit vectors determine a linear map, and one more element checks how they are combined.
        elements = [*map(tuple, unit_vectors(shape)), rng.choice(elements)]
    # The printer stops after as many offsets as there are elements, so it shows half of a padded FP4 buffer.
    samples = " ".join(f"{','.join(map(str, element))}={places[element]}" for element in elements if element in places)
    return f"{text}\t{totals}\t{samples}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=350)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--every-element", action="store_true")
    options = parser.parse_args()
    context = ir.context()
    ir.load_dialects(context)
    builder = gluon_ir.GluonOpBuilder(context)
    rng = random.Random(options.seed)
    count = 0
    while count < options.cases:
        (kind,) = rng.choices([distributed, swizzled, nvmma, shared_linear], weights=[20, 2, 4, 1])
        line = record(builder, kind(rng), rng, options.every_element)
        if line is not None:
            print(line)
            count += 1


if __name__ == "__main__":
    main()
