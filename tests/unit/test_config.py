import re

import pytest

from cbsum_tf import InputError, load_config
from cbsum_tf.config.loading import flat_values, to_yaml


def test_paper_is_appendix_c():
    values = flat_values(load_config("paper"))
    expected = {
        "model.vocabulary_size": 50_000,
        "model.embedding_size": 128,
        "model.hidden_size": 256,
        "model.max_source_length": 400,
        "model.max_target_length": 100,
        "model.tie_embeddings": False,
        "loss.closed_book_weight": 2 / 3,
        "loss.rl_weight": 0.9984,
        "loss.rl_normalization": "sample",
        "train.batch_size": 16,
        "train.clip_norm": 2.0,
        "train.dropout": 0.0,
        "xe.optimizer": "adagrad",
        "xe.learning_rate": 0.15,
        "xe.decay": "none",
        "rl.optimizer": "adam",
        "rl.learning_rate": 1e-6,
        "decode.beam_size": 4,
        "decode.min_length": 35,
        "decode.length_penalty": 1.0,
        "decode.no_repeat_ngram": 0,
        "decode.ban_unknown": False,
        "decode.no_splices": False,
        "decode.short_article_share": None,
    }
    assert {key: values[key] for key in expected} == expected


def test_later_sources_win_and_a_config_survives_its_file(tmp_path):
    mine = tmp_path / "mine.yaml"
    mine.write_text("xe:\n  learning_rate: 1e-3\n  steps: 7\nmodel:\n")
    overrides = ["xe.steps=9", "train.phases=xe,rl", "train.encoder_from=007", "rl.steps=null"]
    config = load_config("small", mine, overrides=overrides)
    assert (config.xe.learning_rate, config.xe.steps, config.model.hidden_size) == (1e-3, 9, 64)
    assert (config.train.phases, config.train.encoder_from) == (("xe", "rl"), "007")
    mine.write_text(to_yaml(config))
    assert flat_values(load_config(mine)) == flat_values(config)


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("model.hiden_size=3", "unknown key model.hiden_size; did you mean model.hidden_size?"),
        ("beam_size=3", "did you mean decode.beam_size?"),
        ("model.hidden_size=big", "model.hidden_size must be a whole number, not 'big'"),
        ("model.hidden_size=2.5", "model.hidden_size must be a whole number"),
        ("model.hidden_size=true", "model.hidden_size must be a whole number"),
        ("model.hidden_size=null", "model.hidden_size must be a whole number"),
        ("model.hidden_size=0", "model.hidden_size must be at least 1"),
        ("model.tie_embeddings=1", "model.tie_embeddings must be true or false"),
        ("loss.closed_book_weight=1", "loss.closed_book_weight must be below 1"),
        ("xe.learning_rate=.nan", "xe.learning_rate must be a number"),
        ("xe.learning_rate=1/0", "xe.learning_rate must be a number"),
        ("xe.optimizer=sgd", "xe.optimizer must be one of adagrad, adam"),
        ("train.phases=rl,xe", "train.phases must be some of xe, coverage, rl, in that order"),
        ("train.phases=3", "train.phases must be some of"),
        ("decode.min_length=101", "decode.min_length (101) is above decode.max_length (100)"),
        ("xe.steps=null", "xe would never end"),
        ("rl.decay=linear", "rl.decay needs a budget"),
        ("rl.weight_decay=0.1", "rl.weight_decay needs rl.optimizer=adamw"),
        ("train.precision=float16", "train.precision must be one of float32, mixed_bfloat16"),
        ("model", "expected KEY=VALUE"),
    ],
)
def test_a_wrong_setting_is_refused_by_name(override, message):
    with pytest.raises(InputError, match=re.escape(message)):
        load_config("paper", overrides=[override])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("model:\n  depth: 3", "unknown key model.depth"),
        ("model: 3", "unknown key model"),
        ("model:\n  layers: 1\n oops", "not valid YAML.*line 3"),
        ("- a", "expected sections"),
    ],
)
def test_a_wrong_file_is_named(tmp_path, content, message):
    (tmp_path / "mine.yaml").write_text(content)
    with pytest.raises(InputError, match=f"mine.yaml: {message}"):
        load_config(tmp_path / "mine.yaml")


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(InputError, match=r"smal: is neither a file nor one of .*small"):
        load_config("smal")
