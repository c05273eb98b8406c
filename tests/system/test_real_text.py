"""The splitter and the bundled model on raw corpora, and on inputs that summarisers get wrong."""

import itertools
import json
import lzma
import re

import pytest

import cbsum_tf
from data_pipeline import split_sentences

QUALIFIERS = re.compile(
    r"(?i)\b(?:not?|never|den(?:y|ie[sd])|if|unless|provided|may|might|could|would|should|must|will"
    r"|sa(?:id|ys)|told|claim(?:s|ed)|according)\b|n't"
)


def rows(path):
    with (lzma.open if path.suffix == ".xz" else open)(path, "rt", encoding="utf-8") as file:
        return [json.loads(line) for line in file]


@pytest.fixture(scope="module")
def bundled():
    return cbsum_tf.Summarizer.load()


def test_sentence_ends_agree_with_gums_annotators(cnndm):
    def ends(sentences):
        return set(itertools.accumulate(len("".join(s.split())) for s in sentences))

    agreed = total = 0
    for row in rows(cnndm.parent / "raw/gum.jsonl.xz"):
        gold, found = ends(row["sentences"]), ends(split_sentences(row["article"]))
        agreed, total = agreed + 2 * len(gold & found), total + len(gold) + len(found)
    assert agreed / total >= 0.97


@pytest.mark.parametrize("corpus", ["bbc", "gum", "scitldr-validation"])
def test_no_english_is_refused_and_no_line_loses_a_qualifier(cnndm, bundled, corpus):
    articles = [row["article"] for row in rows(cnndm.parent / f"raw/{corpus}.jsonl.xz")]
    for article, result in zip(articles, bundled.results(articles), strict=True):
        assert result.status == "ok"
        for line, (start, end) in zip(result.summary.split("\n"), result.spans, strict=True):
            assert len(QUALIFIERS.findall(line)) == len(QUALIFIERS.findall(article[start:end]))


def test_every_known_fault_is_mended(cnndm, bundled):
    cases = rows(cnndm.parent / "cases/summaries.jsonl")
    statuses = {"other-language": "not English", "no-punctuation": "no sentences"}
    for case, result in zip(cases, bundled.results(c["article"] for c in cases), strict=True):
        summary = f"\n{result.summary}\n"
        assert result.status == statuses.get(case["kind"], "ok"), case["why"]
        assert all(text in summary for text in case["must"]), case["why"]
        assert not any(text in summary for text in case["must_not"]), case["why"]
