import os
import platform

import pytest

from cbsum_tf.config.speed_settings import ALLOCATOR, apply_speed_settings

WIDE = "--xla_cpu_prefer_vector_width=512"
NARROW = "--xla_cpu_prefer_vector_width=128"


def applied(monkeypatch, machine="x86_64", **given):
    allocator = dict.fromkeys(ALLOCATOR, "1")  # so this process keeps the one that it has
    monkeypatch.setattr(os, "environ", allocator | given)
    monkeypatch.setattr(platform, "libc_ver", lambda: ("glibc", "2.36"))
    monkeypatch.setattr(platform, "machine", lambda: machine)
    apply_speed_settings()
    return {name: value for name, value in os.environ.items() if name not in allocator}


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("", WIDE),
        ("--xla_dump_to=out", f"--xla_dump_to=out {WIDE}"),
        (NARROW, NARROW),
        ("flags.txt", "flags.txt"),
    ],
)
def test_the_users_xla_flags_are_kept(monkeypatch, given, expected):
    assert applied(monkeypatch, XLA_FLAGS=given)["XLA_FLAGS"] == expected


def test_onednn_is_on_unless_the_user_turns_it_off(monkeypatch):
    assert applied(monkeypatch)["TF_ENABLE_ONEDNN_OPTS"] == "1"
    assert applied(monkeypatch, TF_ENABLE_ONEDNN_OPTS="0")["TF_ENABLE_ONEDNN_OPTS"] == "0"


def test_other_processors_keep_tensorflows_defaults(monkeypatch):
    assert applied(monkeypatch, "aarch64") == {}
