"""Corrects the known source lines in a copy of the Triton corpus: `correct_inline_assembly_lines.py FOLDER`.

Those answers are TritonParse's, which believes every `.loc`. But within inline assembly, Triton 3.9 steps `.loc` by
one for each line of text, so that a load is booked to a later statement. The `.loc` before the block is right.
This shares no code with tilescope, so the corrected answers still check it.
"""

import gzip
import json
import re
import sys
from pathlib import Path

Place = tuple[str, int]


def stage_texts(case: Path) -> dict[str | None, dict[str, str]]:
    """By each kernel's hash, and then by the stage's name."""
    kernels: dict[str | None, dict[str, str]] = {}
    for path in case.rglob("*.ptx"):
        metadata = path.with_suffix(".json")
        kernel_hash = json.loads(metadata.read_text())["hash"] if metadata.exists() else None
        kernels[kernel_hash] = {"ptx": path.read_text()}
    for path in case.rglob("*.ndjson*"):
        content = path.read_bytes()
        if content.startswith(b"\x1f\x8b"):
            content = gzip.decompress(content)
        if not content.startswith(b"{"):
            continue
        for line in content.splitlines():
            if payload := json.loads(line).get("payload"):
                files = payload.get("file_content", {})
                kernels[payload["metadata"].get("hash")] = {name.split(".")[-1]: text for name, text in files.items()}
    return kernels


def right_ptx_places(ptx: str) -> dict[int, Place]:
    """For the lines whose latest `.loc` stands within inline assembly."""
    files = {number: Path(path).name for number, path in re.findall(r'\.file\s+(\d+) "([^"]+)"', ptx)}
    places = {}
    outer_place = None
    is_inside = is_affected = False
    for number, line in enumerate(ptx.split("\n"), 1):
        if "inline asm" in line:
            is_inside = "begin inline asm" in line
        if loc := re.match(r"\s*\.loc\s+(\d+) (\d+)", line):
            is_affected = is_inside
            if not is_inside:
                outer_place = (files[loc[1]], int(loc[2]))
        if is_affected and outer_place:
            places[number] = outer_place
    return places


def right_sass_places(sass: str, ptx_places: dict[int, Place]) -> dict[int, Place]:
    """A comment before each instruction names the line of PTX that it comes from."""
    places = {}
    ptx_line = 0
    comment_lines: list[int] = []
    for number, line in enumerate(sass.split("\n"), 1):
        if ".nv_debug_ptx_txt" in line:
            ptx_line = int(line.split()[-1])
        elif "//## File" in line:
            comment_lines.append(number)
        elif line.strip().startswith("/*"):
            if ptx_line in ptx_places:
                for affected in [number, *comment_lines[:1]]:
                    places[affected] = ptx_places[ptx_line]
            comment_lines = []
    return places


def correct(answer_file: Path) -> int:
    answer = json.loads(answer_file.read_text())
    kernels = stage_texts(answer_file.parent)
    corrections = 0
    for kernel in answer["kernels"]:
        texts = kernels.get(kernel.get("hash")) or kernels.get(None, {})
        ptx_places = right_ptx_places(texts.get("ptx", ""))
        for stage, places in {"ptx": ptx_places, "sass": right_sass_places(texts.get("sass", ""), ptx_places)}.items():
            known = kernel.get("line_map", {}).get(stage, {})
            for number, place in places.items():
                if str(number) in known and known[str(number)] != list(place):
                    known[str(number)] = place
                    corrections += 1
    answer_file.write_text(json.dumps(answer))
    return corrections


if __name__ == "__main__":
    for answer_file in sorted(Path(sys.argv[1]).glob("*/expected*.json")):
        if count := correct(answer_file):
            print(f"Corrected {count} lines of inline assembly in {answer_file.parent.name}/{answer_file.name}.")
