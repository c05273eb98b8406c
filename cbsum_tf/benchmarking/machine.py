"""What the machine can do, and clocks."""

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

import tensorflow as tf

_SIZE = 3072


def seconds(job: Callable[[], object]) -> float:
    """The time that one call takes."""
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def product_rate() -> float:
    """Operations a second in a large float32 matrix product: the median of three, after one."""
    matrix = tf.random.stateless_normal([_SIZE, _SIZE], [0, 0])
    times = [seconds(lambda: tf.matmul(matrix, matrix)[0, 0].numpy()) for _ in range(4)]
    return 2 * _SIZE**3 / statistics.median(times[1:])


def peak_gb() -> float:
    """The most memory that this process has held."""
    # Linux carries `ru_maxrss` over from the parent process, and this figure not.
    if found := _search("/proc/self/status", r"VmHWM:\s*(\d+)"):
        return int(found) * 1024 / 1e9
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9


def usable_cores() -> int:
    """The cores that this process may run on."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def describe() -> dict[str, Any]:
    """The processor, its usable cores, the GPUs and TensorFlow's version."""
    return {
        "processor": _search("/proc/cpuinfo", r"model name\s*: (.*)") or platform.machine(),
        "cores": usable_cores(),
        "gpus": len(tf.config.list_physical_devices("GPU")),
        "tensorflow": tf.__version__,
    }


def _search(path: str, pattern: str) -> str | None:
    found = re.search(pattern, Path(path).read_text()) if Path(path).exists() else None
    return found[1] if found else None
