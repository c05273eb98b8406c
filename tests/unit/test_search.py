import itertools

import numpy as np
import pytest
import tensorflow as tf

from cbsum_tf.model.search.beam_search import beam_search
from cbsum_tf.model.search.constraints import SearchOptions
from cbsum_tf.model.search.rollout import greedy_and_sampled
from cbsum_tf.model.search.stepper import Stepper, best_words
from cbsum_tf.model.targets import Targets
from data_pipeline.features import target_features
from data_pipeline.preparation.vocabulary import START_ID, STOP_ID
from tests.reference import Reference, rows
from tests.support import VOCABULARY, make_batch, make_model, weights_of

# beam_size, min_length, max_length, length_penalty, no_repeat_ngram, ban_unknown
SETTINGS = [
    (1, 0, 8, 1.0, 0, False),
    (4, 0, 8, 1.0, 0, False),
    (3, 4, 9, 2.0, 2, True),
    (2, 6, 6, 0.0, 3, False),
    (5, 3, 12, 0.5, 1, True),
    (16, 1, 3, 1.0, 0, False),
    (2, 30, 30, 1.0, 1, True),  # runs out of allowed words
]
SOURCES = make_batch()["source_ids"]


def options_of(settings):
    return SearchOptions(*map(tf.constant, zip(*settings, strict=True)))


@pytest.fixture(scope="module")
def model():
    model = make_model("coverage", spread=0.8)
    bias = model.network.decoder.projection.bias
    bias.assign(bias.numpy() + 1.5 * (np.arange(len(VOCABULARY)) == STOP_ID))
    return model


@pytest.fixture(scope="module")
def search(model):
    specs = tf.nest.map_structure(lambda t: tf.TensorSpec([None], t.dtype), options_of(SETTINGS))

    @tf.function(input_signature=[tf.TensorSpec([None, None], tf.int32), specs], autograph=False)
    def search(source_ids, options):
        return beam_search(model.network, model.network.encode(source_ids), options)

    return search


@pytest.fixture(scope="module")
def cases(search):
    """Every article with every setting, searched in one batch."""
    sources, settings = zip(*itertools.product(SOURCES.numpy(), SETTINGS), strict=True)
    return np.array(sources), settings, search(np.array(sources), options_of(settings))


def test_stepping_equals_teacher_forcing(model):
    batch, network = make_batch(), model.network
    encoding, targets = network.encode(SOURCES), Targets.of(batch)
    forced = network.teacher_force(encoding, targets).log_probabilities
    stepper = Stepper(network, 4)
    articles, state = stepper.start(encoding, 1)
    for t in range(forced.shape[1]):
        prediction, state = stepper.step(targets.input_ids[:, t, None], state, articles)
        log_p, ids = best_words(prediction, articles, 20, tf.zeros([4, 1, 1], tf.int32))
        np.testing.assert_allclose(tf.reduce_sum(tf.exp(log_p), -1), 1, rtol=1e-5)
        stepped = tf.reduce_max(
            tf.where(ids[:, 0] == targets.pointer_ids[:, t, None], log_p[:, 0], -99), 1
        )
        np.testing.assert_allclose(
            stepped[targets.mask[:, t]], forced[:, t][targets.mask[:, t]], rtol=1e-4
        )


def test_beam_search_equals_a_search_of_the_whole_distribution(model, cases):
    sources, settings, found = cases
    reference = Reference(weights_of(model), True)
    expected = [reference.beam_search(s, *o) for s, o in zip(rows(sources), settings, strict=True)]
    assert rows(found.ids) == [words for words, _ in expected]
    np.testing.assert_allclose(found.score, [score for _, score in expected], atol=1e-4)
    assert found.stopped.numpy().tolist() == [words[-1] == STOP_ID for words, _ in expected]
    assert 0 < found.stopped.numpy().sum() < len(expected)


def test_a_score_is_the_rescoring_of_its_summary(model, cases):
    sources, _, found = cases
    targets = Targets.of(target_features(found.ids, len(VOCABULARY)))
    forced = model.network.teacher_force(model.network.encode(tf.constant(sources)), targets)
    means = forced.log_probabilities.numpy().sum(1) / targets.mask.numpy().sum(1)
    np.testing.assert_allclose(found.score, means, atol=1e-4)


def test_an_article_alone_equals_it_in_a_batch(search, cases):
    sources, settings, found = cases
    for number, (source, setting) in enumerate(zip(rows(sources), settings, strict=True)):
        alone = search([source], options_of([setting]))
        assert rows(alone.ids) == [rows(found.ids)[number]]
        assert alone.score[0].numpy() == pytest.approx(found.score[number].numpy(), abs=1e-4)


@pytest.mark.parametrize("limit", [3, 8])
def test_a_beam_of_one_is_the_greedy_roll_out(model, search, limit):
    options = options_of([(1, 0, limit, 1.0, 0, False)] * 4)
    encoding = model.network.encode(SOURCES)
    greedy, _ = greedy_and_sampled(model.network, encoding, limit, tf.constant([1, 2]))
    assert rows(greedy) == rows(search(SOURCES, options).ids)


def test_samples_follow_the_mixed_distribution(model):
    source = rows(SOURCES)[0]
    encoding = model.network.encode(tf.constant([source] * 4000))
    greedy, sampled = greedy_and_sampled(model.network, encoding, 1, tf.constant([1, 2]))
    reference = Reference(weights_of(model), True)
    p = reference.step(source, *reference.start(source), START_ID)[0]
    shares = np.bincount(sampled[:, 0], minlength=len(p)) / 4000
    np.testing.assert_allclose(shares, p, atol=0.025)
    assert not shares[p == 0].any()
    assert set(greedy[:, 0].numpy()) == {p.argmax()}
