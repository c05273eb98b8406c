"""The selection head, its labels, and the search for sentences."""

import itertools

import numpy as np
import pytest
import tensorflow as tf

from cbsum_tf.model.search.sentence_search import Budget, Candidates, Ngrams, choose_sentences
from cbsum_tf.model.selection_head import Selection
from cbsum_tf.model.selection_loss import selection_loss, word_flags
from tests.support import VOCABULARY, make_batch, make_model

PAIRS = [
    ("a b . c xx d . e f g . c xx d h h .", "c xx d . f g ."),
    ("h h . a b", "a b"),
    ("", ""),
]


def with_sentences(batch):
    ids = batch["source_ids"].numpy()
    stops = ids == VOCABULARY.words.index(".")
    return batch | {
        "sentence_ids": tf.constant((1 + stops.cumsum(1) - stops) * (ids > 0), tf.int32)
    }


@pytest.fixture(scope="module")
def model():
    return make_model(loss__selection_weight=2.0)


def test_the_labels_are_the_best_extract_and_the_references_ngrams():
    batch = with_sentences(make_batch(PAIRS))
    logits = [tf.zeros([3, 4]), *[tf.zeros_like(batch["source_ids"], tf.float32)] * 2]
    logits[2] = tf.identity(logits[2])
    with tf.GradientTape() as tape:
        tape.watch(logits)
        arguments = (batch[name] for name in ("source_ids", "sentence_ids", "pointer_target_ids"))
        loss = selection_loss(Selection(*logits), *arguments, word_flags(VOCABULARY))
    np.testing.assert_allclose(loss, np.log(2) * np.array([3, 3, 0]), rtol=1e-5)
    # The loss pushes up exactly the logits whose label is 1.
    sentences, unigrams, bigrams = (g.numpy() < 0 for g in tape.gradient(loss, logits))
    assert sentences.tolist() == [[0, 1, 1, 0], [0, 1, 0, 0], [0, 0, 0, 0]]
    words = PAIRS[0][0].split()
    assert " ".join(itertools.compress(words, unigrams[0])) == "c xx d f g c xx d"
    assert " ".join(itertools.compress(words, bigrams[0])) == "c xx d f g c xx"


def test_the_loss_has_the_heads_term_and_ignores_padding_and_company(model):
    terms = model(with_sentences(make_batch(PAIRS)))
    decoders = terms["pointer_loss"] / 3 + 2 * terms["closed_book_loss"] / 3
    np.testing.assert_allclose(terms["loss"], decoders + 2 * terms["selection_loss"], rtol=1e-5)
    alone = model(with_sentences(make_batch(PAIRS[1:2], padding=5)))
    np.testing.assert_allclose(alone["selection_loss"], terms["selection_loss"][1:2], rtol=1e-5)


def test_the_fused_encoder_equals_the_plain_one(model):
    ids = make_batch(PAIRS[:2])["source_ids"]
    plain, fused = (model.network.encode(ids, fused=flag) for flag in (False, True))
    np.testing.assert_allclose(fused.states[plain.mask], plain.states[plain.mask], atol=1e-5)
    np.testing.assert_allclose(fused.memory, plain.memory, atol=1e-5)


def test_every_weights_gradient_is_the_slope_of_the_loss(model):
    batch, generator = with_sentences(make_batch(PAIRS)), np.random.default_rng(0)
    loss = tf.function(lambda: tf.reduce_sum(model(batch)["loss"]), autograph=False)
    with tf.GradientTape() as tape:
        value = loss()
    weights = {name: weight.value for name, weight in model.named_weights().items()}
    gradients = tape.gradient(value, weights, unconnected_gradients="zero")
    for name, weight in weights.items():
        start, step = weight.numpy(), generator.normal(0, 2e-3, weight.shape)
        ends = []
        for values in (start + step, start - step, start):
            weight.assign(values)
            ends.append(float(loss()))
        expected = np.sum(tf.convert_to_tensor(gradients[name]) * step)
        assert (ends[0] - ends[1]) / 2 == pytest.approx(expected, rel=0.03, abs=5e-6), name


def chosen(changes=(), mention=False, **limits):
    """Five sentences of ten words. The third repeats the second, and the last says little."""
    codes = [0, 1, 1, 2, 3] + [0] * mention
    ngrams = Ngrams(
        tf.constant(codes),
        tf.constant([0, 1, 2, 3, 4] + [1] * mention),
        tf.constant([4.0, 6.0, 5.9, 5.0, 0.1] + [0.0] * mention),
        tf.constant([False] * 5 + [True] * mention),
    )
    columns = {
        "rows": [0] * 5,
        "is_body": [True] * 5,
        "is_suitable": [True] * 5,
        "previous": [-1, 0, 1, 2, 3],
        "leans": [False] * 5,
        "completes": [False] * 5,
    }
    columns |= {"is_lead": [False] * 5, "tokens": [10] * 5, "words": [10] * 5, "logits": [0.0] * 5}
    for name, place, value in changes:
        columns[name][place] = value
    budget = {"least_tokens": 0, "most_tokens": 99, "most_words": 99, "sentences": 0}
    budget |= {"is_strict": False, "reference_tokens": 30.0, "enough_matches": 9.0} | limits
    flags = choose_sentences(
        Candidates(**{name: tf.constant(values) for name, values in columns.items()}),
        ngrams,
        Budget(**{name: tf.constant([value]) for name, value in budget.items()}),
    )
    return np.flatnonzero(flags).tolist()


def test_the_search_skips_repeats_and_keeps_to_its_limits():
    assert chosen() == [0, 1, 3]
    assert chosen(most_tokens=29) == chosen(most_words=20) == chosen(sentences=2) == [1, 3]
    assert chosen(least_tokens=40) == [0, 1, 3, 4]
    assert chosen(sentences=9) == [0, 1, 2, 3, 4]
    assert chosen(most_words=3) == [1]


def test_the_search_honours_the_lead_and_what_a_sentence_needs():
    lead = [("is_lead", 0, True)]
    # A third sentence joins if it gains clearly, if it is short, or if the summary says too little.
    assert chosen(lead, most_tokens=45, reference_tokens=15.0) == [0, 1]
    assert chosen(lead, most_tokens=45, reference_tokens=30.0) == [0, 1, 3]
    assert chosen(lead, most_tokens=47, reference_tokens=5.0) == [0, 1, 2]
    assert chosen(lead, most_tokens=45, reference_tokens=15.0, enough_matches=12.0) == [0, 1, 3]
    assert chosen([*lead, ("logits", 3, -2.0)], most_tokens=39) == [0, 1]
    long_lead = [("is_lead", 0, True), ("words", 0, 30)]
    assert chosen(long_lead, most_words=15) == [0]
    assert chosen(long_lead, most_words=15, is_strict=True) == [1]
    assert chosen([("completes", 4, True)]) == [0, 1, 3, 4]
    assert chosen([("leans", 3, True)]) == [0, 1]
    assert chosen([("is_suitable", 1, False)]) == chosen([("is_body", 1, False)]) == [0, 2, 3]
    assert chosen(mention=True, sentences=1) == [2]
