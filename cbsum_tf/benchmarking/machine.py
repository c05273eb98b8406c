"""Measures time, peak memory, and the machine's rates of arithmetic and of reading memory."""

import os
import platform
import re
import resource
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

_SIZE = 3072
_LEAST_READ = 2**22  # bytes; with fewer, the call costs more than the reading


def seconds(job: Callable[..., object], *arguments: Any) -> float:
    """The time that one call takes."""
    start = time.perf_counter()
    job(*arguments)
    return time.perf_counter() - start


def product_rate() -> float:
    """Operations a second in a large float32 matrix product: the median of three, after one."""
    import tensorflow as tf

    matrix = tf.random.stateless_normal([_SIZE, _SIZE], [0, 0])
    times = [seconds(lambda: tf.matmul(matrix, matrix)[0, 0].numpy()) for _ in range(4)]
    return 2 * _SIZE**3 / statistics.median(times[1:])


def read_rate(size: float) -> float:
    """Bytes a second in reading so many bytes again and again, from the cache if they fit it."""
    matrix = np.ones([max(int(size), _LEAST_READ) // 4096, 1024], np.float32)
    return matrix.nbytes / min(seconds(matrix.dot, matrix[0]) for _ in range(20))


def peak_gb(whose: int = resource.RUSAGE_SELF) -> float:
    """The peak memory of this process, or with `RUSAGE_CHILDREN` of its largest child."""
    # On Linux, `ru_maxrss` starts from the parent's figure, and VmHWM does not.
    if whose == resource.RUSAGE_SELF and (found := _search("/proc/self/status", r"VmHWM:\s*(\d+)")):
        return int(found) * 1024 / 1e9
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(whose).ru_maxrss * unit / 1e9


def usable_cores() -> int:
    """The cores that this process may run on."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def describe() -> dict[str, Any]:
    """The processor, its usable cores, the GPUs and TensorFlow's version."""
    import tensorflow as tf

    return {
        "processor": _search("/proc/cpuinfo", r"model name\s*: (.*)") or platform.machine(),
        "cores": usable_cores(),
        "gpus": len(tf.config.list_physical_devices("GPU")),
        "tensorflow": tf.__version__,
    }


def _search(path: str, pattern: str) -> str | None:
    found = re.search(pattern, Path(path).read_text()) if Path(path).exists() else None
    return found[1] if found else None
