import re

import pytest

import cbsum_tf
from cbsum_tf.cli.demonstration import SAMPLE
from cbsum_tf.config.loading import flat_values
from cbsum_tf.storage.export_folder import description, find_version, model_path
from tests.support import ROOT

ARTICLE = SAMPLE.read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def bundled():
    return cbsum_tf.Summarizer.load()


def test_the_readme_shows_what_the_command_prints(call):
    status, output, _ = call("summarize", SAMPLE)
    assert status == 0 and f"```text\n{output}```" in (ROOT / "README.md").read_text("utf-8")


def test_the_stored_graph_is_todays_and_its_recipe_is_in_the_configs(bundled):
    built = cbsum_tf.Summarizer.load(overrides=["decode.ban_unknown=true"])
    assert list(built.results(ARTICLE)) == [
        result._replace(score=pytest.approx(result.score, abs=1e-3))
        for result in bundled.results(ARTICLE)
    ]
    folder = model_path("bundled")
    stored = description(find_version(folder))[0]
    recipe = cbsum_tf.load_config("news", overrides=["train.word_vectors=vectors.txt"])
    assert flat_values(stored) == flat_values(recipe)
    assert sum(path.stat().st_size for path in folder.rglob("*")) < 25e6


def test_a_dateline_changes_nothing_and_a_short_article_gets_a_short_summary(bundled):
    short = " ".join(re.split(r"(?<=\.)\s+", ARTICLE)[:3])
    whole, dated, brief = bundled.summarize([ARTICLE, f"LONDON (CNN) -- {ARTICLE}", short])
    assert dated == whole
    assert 5 < len(brief.split()) < 0.6 * len(short.split())
    assert all(re.fullmatch(r"[A-Z\d].*\.", line) for line in f"{whole}\n{brief}".splitlines())


def test_an_article_of_one_sentence_is_not_repeated(bundled):
    articles = [
        "The ferry arrived late.",
        "The ferry to Harwich arrived three hours late on Monday after a storm.",
    ]
    assert bundled.summarize(articles) == articles
