"""Where training runs: one device, every GPU of this machine, or the workers in TF_CONFIG."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import tensorflow as tf

from tfpivot.config import Config
from tfpivot.errors import UserError
from tfpivot.runtime import MOST_CPU_PARTS, cores, cpu_has_bfloat16, has_many_workers

LEAST_BFLOAT16_WIDTH = 96  # on a CPU, narrower products gain less than converting costs


class Part(NamedTuple):
    """The rows of the global batch that one replica, or one pass of it, works on.

    Every replica holds the whole batch, so global counts need no communication. A part with no
    row of its own borrows one and gives it no weight.
    """

    rows: tf.Tensor
    weight: tf.Tensor

    @classmethod
    def of(cls, row_count: tf.Tensor, index: tf.Tensor | int, parts: int) -> "Part":
        start, end = index * row_count // parts, (index + 1) * row_count // parts
        return cls(tf.range(start, tf.maximum(end, start + 1)), tf.cast(end > start, tf.float32))


def replica_index() -> tf.Tensor:
    return tf.cast(tf.distribute.get_replica_context().replica_id_in_sync_group, tf.int32)


class Devices:
    def __init__(self) -> None:
        self._many_workers = has_many_workers()
        self._gpus = tf.config.list_physical_devices("GPU")
        self.is_chief = True
        if self._many_workers:
            self.strategy = tf.distribute.MultiWorkerMirroredStrategy()
            self.is_chief = self.strategy.extended.should_checkpoint
        else:
            local = tf.config.list_logical_devices("GPU" if self._gpus else "CPU")
            self.strategy = (
                tf.distribute.MirroredStrategy(local)
                if len(local) > 1
                else tf.distribute.get_strategy()
            )
        self.replicas: int = self.strategy.num_replicas_in_sync
        self.concurrent_parts = 1 if self._gpus else min(cores(), MOST_CPU_PARTS)
        self._sum = tf.function(
            lambda x: self.strategy.reduce("SUM", self.strategy.run(lambda: x + 0), None)
        )

    def require_gpu(self) -> None:
        if not self._gpus:
            raise UserError(
                "`preset: gpu` needs a GPU, and TensorFlow finds none. Install CUDA's libraries "
                "with `pip install '.[gpu]'` in tfpivot's folder, and check `nvidia-smi` and "
                "CUDA_VISIBLE_DEVICES. To train on the CPU, remove `preset: gpu`"
            )

    def describe(self, config: Config) -> str:
        names = [
            tf.config.experimental.get_device_details(gpu).get("device_name", gpu.name)
            for gpu in self._gpus
        ]
        where = f"GPU ({', '.join(names)})" if names else f"the CPU (cores: {cores()})"
        if self.replicas > 1:
            where += f", with {self.replicas} replicas in all"
        return f"Training on {where}, in {self.dtype_policy(config).replace('_', ' ')}."

    def dtype_policy(self, config: Config) -> str:
        precision = config.training.precision
        if precision == "auto":
            details = map(tf.config.experimental.get_device_details, self._gpus)
            oldest = min((gpu.get("compute_capability", (0, 0)) for gpu in details), default=(0, 0))
            network = config.network
            large = network.kind == "transformer" and network.width >= LEAST_BFLOAT16_WIDTH
            is_fast = oldest >= (8, 0) if self._gpus else large and cpu_has_bfloat16()
            precision = "bfloat16" if is_fast else "float32"
        return "mixed_bfloat16" if precision == "bfloat16" else "float32"

    def agree(self, values: list[float]) -> list[float]:
        """The mean over workers. All must take the same decisions, whatever their clocks say."""
        if not self._many_workers:
            return values
        return (self._sum(tf.constant(values, tf.float64)) / self.replicas).numpy().tolist()

    def run(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Runs a function whose result is the same on every replica."""
        result = self.strategy.run(function, arguments)
        return self.strategy.experimental_local_results(result)[0]

    def map_rows(
        self, function: Callable[[tf.Tensor], tf.Tensor], rows: tf.Tensor, width: tf.Tensor
    ) -> tf.Tensor:
        """Shares `rows` among the replicas, and gathers their ids, padded to `width`."""

        def own_rows() -> tf.Tensor:
            part = Part.of(tf.shape(rows)[0], replica_index(), self.replicas)
            # As floats, because GPUs cannot all-reduce int32.
            ids = tf.cast(function(tf.gather(rows, part.rows)), tf.float32) * part.weight
            ids = tf.pad(ids, [[0, 0], [0, width - tf.shape(ids)[1]]])
            return tf.scatter_nd(part.rows[:, None], ids, [tf.shape(rows)[0], width])

        return tf.cast(self.strategy.reduce("SUM", self.strategy.run(own_rows), None), tf.int32)


@functools.cache
def available_devices() -> Devices:
    """Once for a process, since workers can join a cluster only before any op has run."""
    return Devices()
