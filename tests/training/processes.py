import os
import subprocess
import sys
from pathlib import Path

from tfpivot.config.file import dump_config


def saved(config, path):
    path.write_text(dump_config(config), "utf-8")
    return path


def start_worker(*configs_and_runs, cpus=1, environment=None):
    return subprocess.Popen(
        [sys.executable, "-m", "tests.training.worker", str(cpus), *map(str, configs_and_runs)],
        cwd=Path(__file__).parents[2],
        env=os.environ | {"CUDA_VISIBLE_DEVICES": ""} | (environment or {}),
        stdout=subprocess.PIPE,
        text=True,
    )
