import numpy as np
import pytest
from scipy import stats

from cbsum_tf.metrics.significance import interval, paired_test

GENERATOR = np.random.default_rng(1)
DIFFICULTY, NOISE = GENERATOR.normal(40, 12, 2000), GENERATOR.normal(0, 2, 2000)


def test_an_interval_is_near_the_normal_one():
    expected = stats.norm.interval(0.95, DIFFICULTY.mean(), stats.sem(DIFFICULTY))
    assert interval(DIFFICULTY) == pytest.approx(expected, abs=0.06)


@pytest.mark.parametrize("gain", [0.03, 0.09, -0.09, 1])
def test_the_paired_test_is_near_the_paired_t_test(gain):
    better = DIFFICULTY + NOISE - NOISE.mean() + gain
    result, expected = paired_test(better, DIFFICULTY), stats.ttest_rel(better, DIFFICULTY)
    assert result["difference"] == pytest.approx(gain)
    assert result["p"] == pytest.approx(expected.pvalue, abs=0.015) and result["p"] > 0
    assert result["interval"] == pytest.approx(tuple(expected.confidence_interval()), abs=0.01)


def test_equal_systems_and_one_article_give_no_evidence():
    assert (
        paired_test(DIFFICULTY, DIFFICULTY)["p"] == paired_test(NOISE[:1], DIFFICULTY[:1])["p"] == 1
    )
