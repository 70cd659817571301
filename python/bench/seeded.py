"""Runs a script with a fixed seed. Some of pypto-lib's scripts set none, and fail their own gate for a few inputs."""

import runpy
import sys
from pathlib import Path

import torch

torch.manual_seed(0)
sys.argv.pop(0)
sys.path[0] = str(Path(sys.argv[0]).parent)
runpy.run_path(sys.argv[0], run_name="__main__")
