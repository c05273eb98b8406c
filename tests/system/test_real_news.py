import json
import math

import pytest

from tests.support import cbsum, logged, set_flags


@pytest.fixture(scope="module")
def news(cnndm, tmp_path_factory):
    data = tmp_path_factory.mktemp("news")
    files = [
        "--train",
        cnndm / "train-dailymail.jsonl.xz",
        "--validation",
        cnndm / "validation-cnn.jsonl.xz",
    ]
    report = json.loads(cbsum("prepare", *files, "--output", data, "--json").stdout)
    assert (report["count"], report["dropped"]) == (16_225 + 1220, {})
    return data


def test_paper_trains_with_a_falling_finite_loss(news, tmp_path):
    settings = set_flags(
        train__log_every=5, train__validation_pairs=16, train__validation_articles=2
    )
    flags = ["--data", news, "--output", tmp_path, "--phases", "xe", "--steps", 20, *settings]
    assert "34,745,505 parameters" in cbsum("train", "--config", "paper", *flags).stderr
    rows = logged(tmp_path, "train")
    assert [row["skipped_steps"] for row in rows] == [0] * 4
    assert math.isfinite(rows[0]["loss"]) and rows[-1]["loss"] < rows[0]["loss"] - 0.5
