import keras
import numpy as np
import pytest
import tensorflow as tf

from cbsum_tf.model import closed_book_model
from cbsum_tf.model.losses import self_critical_loss
from cbsum_tf.model.reward import Reward
from tests.reference import Reference, rows, softmax
from tests.support import PAIRS, VOCABULARY, as_dataset, make_batch, make_model, weights_of


def test_the_gradient_of_equation_3_on_a_toy_policy():
    """The policy is a table of logits, one row for each step."""
    table = np.random.default_rng(0).normal(size=(3, 4))
    samples, lengths = np.array([[2, 0, 1], [3, 3, 0]]), [3, 2]
    sampled_reward, greedy_reward = np.array([0.9, 0.1]), np.array([0.4, 0.3])
    expected = np.zeros_like(table)
    for sample, length, gap in zip(samples, lengths, greedy_reward - sampled_reward, strict=True):
        for t in range(length):
            expected[t] += gap / length * (np.eye(4)[sample[t]] - softmax(table[t]))

    logits = tf.Variable(table, dtype=tf.float32)
    with tf.GradientTape() as tape:
        log_p = tf.reduce_sum(tf.nn.log_softmax(logits) * tf.one_hot(samples, 4), -1)
        rewards = (tf.constant(reward, tf.float32) for reward in (sampled_reward, greedy_reward))
        loss = self_critical_loss(log_p, tf.sequence_mask(lengths), *rewards, [3.0, 2.0])
    np.testing.assert_allclose(tape.gradient(loss, logits), expected, atol=1e-6)


def test_only_the_samples_own_length_makes_length_pay():
    """Each step stops with probability 1/2, and every sample scores 0.1 below the greedy one."""
    lengths = np.arange(1, 41, dtype=np.float32)  # all samples that are at all likely
    mask, is_last = tf.sequence_mask(lengths), np.eye(40, dtype=bool)

    def expected_update_of_the_stop_logit(divisors):
        logit = tf.Variable(0.0)
        with tf.GradientTape() as tape:
            log_p = tf.math.log_sigmoid(tf.where(is_last, logit, -logit))
            loss = self_critical_loss(log_p, mask, tf.fill([40], 0.3), tf.fill([40], 0.4), divisors)
            mean = tf.reduce_sum(0.5**lengths * loss)
        return -tape.gradient(mean, logit).numpy()

    # The slope of E[−0.1 / T], where E[1 / T] = −p·ln(p) / (1 − p).
    assert expected_update_of_the_stop_logit(lengths) == pytest.approx(-0.1 * (np.log(2) - 0.5))
    assert expected_update_of_the_stop_logit(tf.fill([40], 2.0)) == pytest.approx(0, abs=1e-7)


@pytest.mark.parametrize("normalization", ["sample", "reference"])
def test_a_step_descends_the_mixed_loss(monkeypatch, normalization):
    """With the roll-outs fixed, an update is the NumPy loss's slope along any direction."""
    articles = [PAIRS[0][0], PAIRS[3][0]]
    greedy, sampled = (
        make_batch(list(zip(articles, texts, strict=True)))["pointer_target_ids"]
        for texts in (["xx", "rr ss rr h g"], ["xx b e", "g"])
    )
    monkeypatch.setattr(closed_book_model, "greedy_and_sampled", lambda *_: (greedy, sampled))
    gaps = [2 / 5 - 4 / 7, 1 - 1 / 3]  # F1 is twice the LCS over the sum of the lengths
    batch = make_batch([PAIRS[0], PAIRS[3]])
    examples = [rows(ids) for ids in (batch["source_ids"], batch["pointer_target_ids"], sampled)]

    def loss(weights):
        reference = Reference(weights, True)
        return np.mean(
            [
                0.75
                * gap
                * reference.pointer(source, sample)[0].sum()
                / len(sample if normalization == "sample" else target)
                + 0.25 * reference.loss(source, target, 2 / 3)
                for source, target, sample, gap in zip(*examples, gaps, strict=True)
            ]
        )

    model = make_model(
        "rl",
        True,
        loss__rl_weight=0.75,
        loss__rl_normalization=normalization,
        train__clip_norm=1000,
    )
    before = weights_of(model)
    model.compile(keras.optimizers.SGD(1.0))
    history = model.fit(as_dataset(batch), shuffle=False, verbose=0).history
    assert history["loss"] == pytest.approx([loss(before)], rel=1e-4)

    generator, after = np.random.default_rng(1), weights_of(model)
    way = {name: generator.normal(size=array.shape) for name, array in before.items()}
    ahead, behind = (loss({n: before[n] + step * way[n] for n in way}) for step in (1e-6, -1e-6))
    moved = sum(((before[name] - after[name]) * way[name]).sum() for name in way)
    assert moved == pytest.approx((ahead - behind) / 2e-6, rel=1e-3)


@pytest.mark.parametrize(
    ("summary", "reference", "whole", "summary_level"),
    [
        ("a b xx .", "a b xx", 1, 1),
        ("a c", "a b c d", 2 / 3, 2 / 3),
        ("c d . a b .", "a b . c d .", 0.5, 1),
        ("a zz", "a zz", 0.5, 0.5),  # [UNK] matches nothing
        ("yy", "xx", 0, 0),
        (".", "a", 0, 0),
        ("", "", 0, 0),
    ],
)
def test_rewards(summary, reference, whole, summary_level):
    ids = [make_batch([("xx yy", text)])["pointer_target_ids"] for text in (summary, reference)]
    assert Reward(VOCABULARY, "rouge_l")(*ids).numpy() == pytest.approx([whole])
    assert Reward(VOCABULARY, "rouge_lsum")(*ids).numpy() == pytest.approx([summary_level])


def test_the_mean_reward_also_counts_words_and_bigrams():
    texts = ("a b d c", "a b c d e")
    ids = [make_batch([("xx", text)])["pointer_target_ids"] for text in texts]
    words, bigrams, subsequence = 2 * 4 / 9, 2 * 1 / 7, 2 * 3 / 9
    reward = Reward(VOCABULARY, "rouge_mean")(*ids).numpy()
    assert reward == pytest.approx([(words + bigrams + subsequence) / 3])


def test_only_the_reward_is_tied_to_the_cpu():
    model = make_model("rl", use_coverage=True)
    model.compile(keras.optimizers.Adam())
    model.make_train_function()

    @tf.function(autograph=False)
    def step(batch):
        return model.distribute_strategy.run(model.train_step, args=(batch,))

    def tied(function, *arguments):
        graph = function.get_concrete_function(*arguments).graph.as_graph_def()
        nodes = [*graph.node, *(node for f in graph.library.function for node in f.node_def)]
        return {node.op for node in nodes if "CPU" in node.device}

    ids = make_batch()["pointer_target_ids"]
    rollouts = tf.TensorSpec([len(ids), None], tf.int32)
    of_reward = tied(tf.function(model._reward, autograph=False), rollouts, ids)
    assert "RougeL" in of_reward and "MatMul" not in of_reward
    assert tied(step, make_batch()) == of_reward
