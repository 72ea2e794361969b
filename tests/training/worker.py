"""`python -m tests.training.worker CPUS CONFIG RUN [CONFIG RUN ...]`: trains in a new process."""

import sys
from pathlib import Path

from tfpivot import cli, runtime

runtime.start_tensorflow_for_small_ops()

import tensorflow as tf  # noqa: E402

cpus, *jobs = sys.argv[1:]
logical = [tf.config.LogicalDeviceConfiguration()] * int(cpus)
tf.config.set_logical_device_configuration(tf.config.list_physical_devices("CPU")[0], logical)

from tests.toys import fit  # noqa: E402
from tfpivot.config.file import load_config  # noqa: E402

cli.show_progress()
for config, run in zip(jobs[::2], jobs[1::2], strict=True):
    print(fit(load_config(Path(config)), Path(run)).method.job.devices.replicas)
