import numpy as np
import pytest
import tensorflow as tf

from cbsum_tf import InputError, load_config
from cbsum_tf.storage.checkpoints import Progress
from cbsum_tf.training import budget
from cbsum_tf.training.optimizers import make_optimizer, optimizer_variables
from cbsum_tf.training.warm_start import inherit_word_vectors
from tests.support import VOCABULARY, make_model, weights_of


@pytest.mark.parametrize(
    ("settings", "rates"),
    [
        ({}, [1, 1, 1, 1]),
        ({"decay": "linear"}, [1, 0.75, 0.5, 0.25]),
        ({"decay": "cosine"}, [1, 0.8536, 0.5, 0.1464]),
        ({"warmup_steps": 3}, [1 / 3, 2 / 3, 1, 1]),
        ({"warmup_steps": 2, "decay": "linear"}, [0.5, 0.75, 0.5, 0.25]),
    ],
)
def test_the_learning_rate_warms_up_and_decays(settings, rates):
    phase = load_config({"xe": {"learning_rate": 1, "steps": 4, **settings}}).xe
    found = [budget.learning_rate(phase, Progress("xe", phase_step=step)) for step in range(4)]
    assert found == pytest.approx(rates, abs=1e-4)


@pytest.mark.parametrize(
    ("limits", "steps"),
    [
        ({"epochs": 3, "steps": None}, 21),  # the short batch that ends an epoch is a step too
        ({"epochs": 0.5}, 4),
        ({"epochs": 3, "steps": 20}, 20),
        ({"steps": None, "minutes": 1}, None),
    ],
)
def test_epochs_are_a_step_budget(limits, steps):
    config = load_config({"train": {"batch_size": 16}, "xe": {"decay": "linear", **limits}})
    before = config.as_dict()
    assert budget.in_steps(config, "xe", epoch_size=100).steps == steps
    assert config.as_dict() == before


def test_adamw_shrinks_all_weights_but_the_biases():
    model = make_model(xe__optimizer="adamw", xe__learning_rate=0.5, xe__weight_decay=0.2)
    before, weights = weights_of(model), model.trainable_weights
    make_optimizer(model.config.xe).apply([tf.zeros(w.shape) for w in weights], weights)
    for name, after in weights_of(model).items():
        factor = 1 if name.endswith("/bias") else 0.9
        np.testing.assert_allclose(after, factor * before[name], 1e-5, err_msg=name)


@pytest.mark.parametrize("precision", ["float32", "mixed_float16"])
def test_a_checkpoint_has_all_of_an_optimisers_state(precision):
    model = make_model(xe__optimizer="adamw", train__precision=precision)
    model.compile(make_optimizer(model.config.xe))
    model.optimizer.build(model.trainable_weights)
    stored = optimizer_variables(model)
    assert ("loss_scale" in stored) == (precision == "mixed_float16")
    state = {
        id(v) for v in model.optimizer.variables if v.name not in ("learning_rate", "iteration")
    }
    assert state | {id(model.optimizer.iterations)} == set(map(id, stored.values()))


@pytest.mark.parametrize("header", ["", "4 5\n"], ids=["glove", "word2vec"])
def test_embeddings_start_from_word_vectors(tmp_path, header):
    lines = "B 1 2 3 4 5\nb 9 9 9 9 9\nzz 7 7 7 7 7\nd -5 -4 -3 -2 -1\n"
    (tmp_path / "vectors.txt").write_text(header + lines)
    model = make_model()
    expected = weights_of(model)["embeddings"]
    vectors = np.array([[1, 2, 3, 4, 5], [-5, -4, -3, -2, -1]])
    expected[[VOCABULARY.words.index(w) for w in "bd"]] = vectors * expected.std() / vectors.std()
    inherit_word_vectors(model, tmp_path / "vectors.txt")
    np.testing.assert_allclose(weights_of(model)["embeddings"], expected, 1e-5)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("zz 1 2 3 4 5\nb 1 2 3\n", "line 2: has 3 numbers; expected 5"),
        ("b 1 2 nan 4 5\n", "line 1: .* finite"),
        ("zz 1 2 3 4 5\n", "has no vector for any word"),
    ],
)
def test_wrong_word_vectors_are_refused_by_line(tmp_path, content, message):
    (tmp_path / "vectors.txt").write_text(content)
    with pytest.raises(InputError, match=message):
        inherit_word_vectors(make_model(), tmp_path / "vectors.txt")
