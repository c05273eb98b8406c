"""The keyword classifier of Pasunuru and Bansal (2018): a BiLSTM that tags answer-like tokens."""

from collections import Counter
from collections.abc import Sequence

import keras
import numpy as np

from cbsum_tf.analysis.squad import Tagged
from data_pipeline import InputError

_LONGEST = 100  # tokens of a sentence that one pass reads
_LEAST_ARTICLES = 4  # a word must stand in so many, so that the classifier learns no topic
_MOST_EPOCHS = 8
_FEATURES = 3  # the word, its ending and its shape


def _f1(predicted: np.ndarray, true: np.ndarray) -> float:
    return float(200 * (predicted & true).sum() / max(predicted.sum() + true.sum(), 1))


def _shape(token: str, cased: bool) -> str:
    kind = "digits" if token[0].isdigit() else "word" if token[0].isalpha() else "mark"
    return f"{kind} {token[0].isupper() if cased else 'uncased'} {min(len(token) // 3, 3)}"


def _features(tokens: Sequence[str]) -> list[tuple[str, str, str]]:
    cased = any(token != token.lower() for token in tokens)
    return [(f"word {t.lower()}", f"end {t.lower()[-2:]}", _shape(t, cased)) for t in tokens]


def _lowered(sentences: list[Tagged]) -> list[Tagged]:
    return [s._replace(tokens=[token.lower() for token in s.tokens]) for s in sentences]


class KeywordClassifier:
    """Trains on three quarters of SQuAD's articles when it is made, which sets Keras's seed.

    An eighth of the articles choose the epoch and the threshold. The last eighth gives `f1`: the
    token F1, from 0 to 100, of the classifier and of two baselines.
    """

    def __init__(self, articles: list[list[Tagged]]) -> None:
        if len(articles) < 8:
            raise InputError(f"--squad: has {len(articles)} articles, and at least 8 are needed")
        parts = [[a for n, a in enumerate(articles) if min(n % 8, 2) == part] for part in range(3)]
        test, validation, training = ([s for article in part for s in article] for part in parts)
        # Much news comes lower-cased, so the classifier sees each sentence both ways.
        spread = Counter(
            feature
            for article in parts[2]
            for feature in {
                f for s in article + _lowered(article) for fs in _features(s.tokens) for f in fs
            }
        )
        known = sorted(feature for feature, count in spread.items() if count >= _LEAST_ARTICLES)
        self._ids = {feature: number for number, feature in enumerate(known, 2)}  # 1 is unknown
        self._train(training + _lowered(training), validation)

        true = np.concatenate([sentence.in_answer for sentence in test])
        guesses = {
            "classifier": np.concatenate(self.tag([s.tokens for s in test])),
            "classifier_on_lower_case": np.concatenate(
                self.tag([s.tokens for s in _lowered(test)])
            ),
            "always_salient": np.ones_like(true),
            "capitalised": np.array([token[0].isupper() for s in test for token in s.tokens]),
        }
        self.f1 = {name: _f1(guess, true) for name, guess in guesses.items()}

    def tag(self, sentences: Sequence[Sequence[str]]) -> list[np.ndarray]:
        """For each sentence, a flag for each of its tokens: is it a keyword?"""
        return [values > self._threshold for values in self._probabilities(sentences)]

    def _encode(self, sentences: Sequence[Sequence[str]]) -> np.ndarray:
        ids = np.zeros([len(sentences), max(map(len, sentences)), _FEATURES], np.int32)
        for row, tokens in zip(ids, sentences, strict=True):
            row[: len(tokens)] = [[self._ids.get(f, 1) for f in fs] for fs in _features(tokens)]
        return ids

    def _probabilities(self, sentences: Sequence[Sequence[str]]) -> list[np.ndarray]:
        results = []
        for start in range(0, len(sentences), 256):
            batch = sentences[start : start + 256]
            values = self._model.predict_on_batch(self._encode(batch))
            results += [row[: len(tokens), 0] for row, tokens in zip(values, batch, strict=True)]
        return results

    def _train(self, training: list[Tagged], validation: list[Tagged]) -> None:
        keras.utils.set_random_seed(0)
        ids = keras.Input([None, _FEATURES], dtype="int32")
        embedded = keras.ops.sum(keras.layers.Embedding(len(self._ids) + 2, 48)(ids), axis=2)
        reader = keras.layers.Bidirectional(keras.layers.LSTM(48, return_sequences=True))
        for layer in (reader, reader.forward_layer, reader.backward_layer):
            layer.supports_masking = True  # they do use the mask, and would warn that they drop it
        mask = keras.ops.not_equal(ids[:, :, 0], 0)
        states = reader(keras.layers.Dropout(0.3)(embedded), mask=mask)
        self._model = keras.Model(ids, keras.layers.Dense(1, "sigmoid")(states))
        self._model.compile(keras.optimizers.Adam(0.003), "binary_crossentropy", jit_compile=False)

        by_length = sorted(training, key=lambda sentence: len(sentence.tokens))
        batches = []
        for start in range(0, len(by_length), 64):
            batch = by_length[start : start + 64]
            inputs = self._encode([sentence.tokens[:_LONGEST] for sentence in batch])
            tags = keras.utils.pad_sequences(
                [sentence.in_answer for sentence in batch],
                inputs.shape[1],
                "float32",
                "post",
                "post",
            )
            batches.append((inputs, tags[..., None]))

        true, best = np.concatenate([sentence.in_answer for sentence in validation]), -1.0
        generator = np.random.default_rng(0)
        for _ in range(_MOST_EPOCHS):
            for number in generator.permutation(len(batches)):
                self._model.train_on_batch(*batches[number])
            values = np.concatenate(
                self._probabilities([sentence.tokens for sentence in validation])
            )
            f1, threshold = max((_f1(values > t, true), t) for t in np.arange(0.05, 0.9, 0.01))
            if f1 <= best:
                break
            best, self._threshold, weights = f1, threshold, self._model.get_weights()
        self._model.set_weights(weights)
