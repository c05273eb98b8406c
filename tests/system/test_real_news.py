import itertools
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
    """Batches differ more than 20 steps gain, so the loss is read on fixed validation pairs."""
    settings = set_flags(
        xe__validate_every=5, train__validation_pairs=16, train__validation_articles=1
    )
    flags = ["--data", news, "--output", tmp_path, "--phases", "xe", "--steps", 20, *settings]
    assert "34,745,505 parameters" in cbsum("train", "--config", "paper", *flags).stderr
    assert [row["skipped_steps"] for row in logged(tmp_path, "train")] == [0] * 4
    losses = [row["loss"] for row in logged(tmp_path, "validation")]
    assert len(losses) == 4 and all(math.isfinite(loss) for loss in losses)
    assert all(later < earlier for earlier, later in itertools.pairwise(losses))
