"""How fast this machine should train. No TensorFlow.

It is read from the kind of CPU and not timed, so that `check` and `train` agree, however busy the
machine is. Sizes change slowly with it, and half or twice the truth is near enough.
"""

from tfpivot import runtime

BY_FEATURE = {"avx512_bf16": 1.0, "avx512f": 0.5}
WITH_NEITHER = 0.2
CORES_EXPONENT = 0.75  # further cores share a cache, and often are threads of one core


def machine_speed() -> float:
    """As a multiple of two cores that train in bfloat16."""
    if runtime.has_many_workers():  # unlike workers must still build the same network
        return 1.0
    speeds = [speed for feature, speed in BY_FEATURE.items() if runtime.cpu_has(feature)]
    cores = min(runtime.cores(), runtime.MOST_CPU_PARTS)
    return max(speeds, default=WITH_NEITHER) * (cores / 2) ** CORES_EXPONENT
