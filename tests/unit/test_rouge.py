import pytest
from rouge_score.rouge_scorer import RougeScorer

from cbsum_tf.metrics.rouge import mean_rouge


def test_english_scores_are_rouge_scores_own():
    summary = "Ferries were running late.\nThe 36-year-old port's gates closed."
    reference = "The port closes its gates.\nA ferry runs late, at 9:30."
    theirs = RougeScorer(["rouge1", "rouge2", "rougeLsum"], True).score(reference, summary)
    ours = mean_rouge([(summary, [reference])])
    assert list(ours.values()) == pytest.approx([1, *(100 * s.fmeasure for s in theirs.values())])


@pytest.mark.parametrize(
    ("summary", "reference"),
    [
        ("It didn't (and cannot) sail.", "it did n't -lrb- and can not -rrb- sail ."),
        ("Паром пришёл в порт", "паром пришёл в порт ."),
        ("渡轮到港", "渡 轮 到 港"),
    ],
)
def test_the_same_words_score_100_however_they_are_tokenised(summary, reference):
    scores = mean_rouge([(summary, ["other", reference])])
    assert scores == {"count": 1, "rouge1": 100, "rouge2": 100, "rougeL": 100}
