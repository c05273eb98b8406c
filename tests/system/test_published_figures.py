"""The released outputs of See et al. (2017) get the scores that were published for them."""

import shutil

import pytest

import cbsum_tf
from cbsum_tf.analysis.keyword_classifier import KeywordClassifier
from cbsum_tf.analysis.squad import read_squad


def score(cnndm, **options):
    files = (cnndm / f"see2017-{name}.jsonl.xz" for name in ("pointer-gen-cov", "references"))
    return cbsum_tf.score(*files, **options)


def rouge_of(report):
    return [report[name] for name in ("count", "rouge1", "rouge2", "rougeL")]


def test_rouge_1_5_5(cnndm):
    assert rouge_of(score(cnndm, rouge="paper")) == pytest.approx(
        [11_490, 39.53, 17.28, 36.38], abs=0.02
    )


@pytest.mark.skipif(not shutil.which("java"), reason="METEOR needs Java")
def test_rouge_score_and_meteor(cnndm):
    report = score(cnndm, meteor=True)
    assert rouge_of(report) == pytest.approx([11_490, 39.26, 17.23, 36.17], abs=0.02)
    assert report["meteor"] == pytest.approx(18.72, abs=0.005)


def test_the_keyword_classifier_beats_both_baselines(cnndm):
    f1 = KeywordClassifier(read_squad(cnndm.parent / "squad/dev-v1.1.json.zip")).f1
    assert min(f1["classifier"], f1["classifier_on_lower_case"]) > max(
        f1["always_salient"], f1["capitalised"]
    )
