"""What a released version stored still opens. `tests/stored/make_sample.py` made the samples."""

import json
import tarfile

import keras
import pytest

import cbsum_tf
from data_pipeline import PreparedData, make_dataset
from tests.support import ROOT, assert_same_rows, read_rows


def unpack(name, folder):
    with tarfile.open(ROOT / "tests/stored" / name) as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)  # from Python 3.11.4
        archive.extractall(folder)
    return folder


@pytest.fixture(params=["format-1.tar.xz", "format-2.tar.xz"])
def sample(request, tmp_path):
    return unpack(request.param, tmp_path)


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


def test_a_keras_file_has_its_losses_and_trains_on(tmp_path):
    """The file is `model.save` after five steps on the data of `format-1.tar.xz`."""
    unpack("format-1-keras.tar.xz", unpack("format-1.tar.xz", tmp_path))
    assert cbsum_tf.ClosedBookModel  # importing the class registers it with Keras
    model = keras.saving.load_model(tmp_path / "model.keras")
    batches = make_dataset(tmp_path / "data", model.vocabulary, "validation", seed=None)
    found = model.evaluate(batches, return_dict=True, verbose=0)
    stored = json.loads((tmp_path / "losses.json").read_text())
    for name in ("pointer_loss", "closed_book_loss", "coverage_loss", "p_gen"):
        assert found[name] == pytest.approx(stored[name], abs=1e-4)
    model.fit(batches.take(1), shuffle=False, verbose=0)
    assert model.optimizer.iterations == 5 + 1
