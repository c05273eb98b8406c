"""Copies the lines of TensorFlow's log that report a GPU's failure or a crash, and drops the rest.

The command runs this file as a process of its own, so that a last line survives the crash.
"""

import re
import sys

# A line starts with `2025-01-31 12:00:00.000000: E file.cc:1]` or with `E0131 12:00:00.000000`.
_LEVEL = re.compile(rb"(?:\S+ \S+: )?([IWEF])(?:\d{4})? ")
_GPU = re.compile(rb"(?i)cuda|cudnn|cublas|nccl|ptxas|libdevice|gpu")
_HARMFUL_WARNING = re.compile(rb"Cannot dlopen|ran out of memory|libdevice")
# Every start prints some of these on a machine with no NVIDIA driver, or with no GPU in sight.
_HARMLESS_ERROR = re.compile(rb"cuInit.*(?:\(303\)|NO_DEVICE)|Unable to register \w+ factory")


def is_failure(line: bytes) -> bool:
    """Is this line fatal, or a sign that a GPU cannot be used?"""
    level = found[1] if (found := _LEVEL.match(line)) else None
    if level == b"E":
        return bool(_GPU.search(line)) and not _HARMLESS_ERROR.search(line)
    if level == b"W":
        return bool(_GPU.search(line) and _HARMFUL_WARNING.search(line))
    return level == b"F"


if __name__ == "__main__":
    for failure in filter(is_failure, sys.stdin.buffer):
        sys.stdout.buffer.write(b"TensorFlow: " + failure)
        sys.stdout.flush()
