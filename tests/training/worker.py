"""`python -m tests.training.worker CPUS CONFIG RUN [CONFIG RUN ...]`: trains in a new process.

In place of a config, `em` names `train_em_steps`.
"""

import sys
from pathlib import Path

from tfpivot import cli, runtime

runtime.start_tensorflow_for_small_ops()

import tensorflow as tf  # noqa: E402

cpus, *jobs = sys.argv[1:]
logical = [tf.config.LogicalDeviceConfiguration()] * int(cpus)
tf.config.set_logical_device_configuration(tf.config.list_physical_devices("CPU")[0], logical)

from tests.toys import fit  # noqa: E402
from tests.training.trainings import train_em_steps  # noqa: E402
from tfpivot.config.file import load_config  # noqa: E402
from tfpivot.training.devices import available_devices  # noqa: E402

cli.show_progress()
for config, run in zip(jobs[::2], jobs[1::2], strict=True):
    if config == "em":
        train_em_steps(Path(run))
    else:
        fit(load_config(Path(config)), Path(run))
print(available_devices().replicas)
