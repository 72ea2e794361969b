"""Trains CONFIG into RUN with whichever tfpivot is on the path, so it uses only what all have.

For each number on stdin it makes that many steps, and prints their target tokens a second.
"""

import sys
import time
from collections.abc import Generator
from pathlib import Path
from unittest.mock import patch

from tfpivot import api, runtime


def turns() -> Generator[None, int, None]:
    """Is sent each step's tokens, and holds up training between turns."""
    for line in sys.stdin:
        began, tokens = time.perf_counter(), 0
        for _ in range(int(line)):
            tokens += yield
        print(tokens / (time.perf_counter() - began), flush=True)
    sys.exit()


def main() -> None:
    config, run = map(Path, sys.argv[1:])
    # As `train` does, before the patch below imports TensorFlow. Earlier checkouts lack the first.
    getattr(runtime, "start_tensorflow_for_training", runtime.start_tensorflow_for_small_ops)()
    counter = turns()
    next(counter)
    with patch("tfpivot.training.summaries.Summaries.add_step") as add_step:
        add_step.side_effect = lambda values, tokens, *seconds: counter.send(tokens)
        api.train(api.load_config(config), run)


if __name__ == "__main__":
    main()
