"""What a released version stored still opens. `tests/stored/make_sample.py` made the samples."""

import json
import tarfile

import pytest

import cbsum_tf
from data_pipeline import PreparedData
from tests.support import ROOT, assert_same_rows, read_rows


@pytest.fixture(params=["format-1.tar.xz"])
def sample(request, tmp_path):
    with tarfile.open(ROOT / "tests/stored" / request.param) as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)  # from Python 3.11.4
        archive.extractall(tmp_path)
    return tmp_path


def test_prepared_data_holds_every_pair(sample):
    data = PreparedData(sample / "data")
    stored = [(r.article, *r.references) for split in data.splits for r in data.records(split)]
    pairs = [(pair["article"], pair["summary"]) for pair in read_rows(sample / "pairs.jsonl")]
    assert sorted(stored) == sorted(pairs)


@pytest.mark.parametrize("model", ["run", "export"])
def test_a_model_writes_what_it_wrote(sample, model):
    articles = [pair["article"] for pair in read_rows(sample / "pairs.jsonl")[:3]]
    results = cbsum_tf.Summarizer.load(sample / model).results(articles)
    expected = json.loads((sample / "results.json").read_text())
    assert_same_rows([result._asdict() for result in results], expected)


def test_a_run_goes_on(sample):
    run = sample / "run"
    report = cbsum_tf.train(run / "config.yaml", sample / "data", run, overrides=["rl.steps=3"])
    assert report["steps"] == 150 + 2 + 3
