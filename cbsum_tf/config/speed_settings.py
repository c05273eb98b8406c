"""Process-wide settings that make TensorFlow faster on a CPU. They must precede its import."""

import ctypes
import os
import platform

# glibc hands each big tensor back to the kernel, to be faulted in again, unless it has these.
# Each is given by its environment variable, with its number for `mallopt` and its value.
ALLOCATOR = {
    "MALLOC_TRIM_THRESHOLD_": (-1, 2**31 - 1),
    "MALLOC_MMAP_THRESHOLD_": (-3, 2**30),
    "MALLOC_ARENA_MAX": (-8, 1),
}
_VECTOR_WIDTH = "--xla_cpu_prefer_vector_width"


def apply_speed_settings() -> None:
    """Makes the settings, except those that the environment already has."""
    if platform.libc_ver()[0] != "glibc":
        return
    for name, setting in ALLOCATOR.items():
        if name not in os.environ:
            ctypes.CDLL(None).mallopt(*setting)
    if platform.machine() == "x86_64":
        # TensorFlow keeps oneDNN for the newest processors, but with AVX2 alone it is also faster
        # on the few rows of a decoding step.
        os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
        # XLA would use half the width of AVX-512's registers.
        flags = os.environ.get("XLA_FLAGS", "")
        names_a_file = flags.strip() and not flags.lstrip().startswith("--")
        if not (names_a_file or _VECTOR_WIDTH in flags):
            os.environ["XLA_FLAGS"] = f"{flags} {_VECTOR_WIDTH}=512".strip()
