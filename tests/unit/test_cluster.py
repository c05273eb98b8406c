import io

import numpy as np
import pytest
import tensorflow as tf

from cbsum_tf import InputError, load_config
from cbsum_tf.storage.checkpoints import Checkpoint, DamagedCheckpointError, Progress
from cbsum_tf.storage.stored_model import StoredModel
from cbsum_tf.training import messages
from cbsum_tf.training.cluster import Cluster
from data_pipeline.preparation.vocabulary import Entry, Vocabulary
from tests.support import assert_same_arrays

WEIGHTS = {"a/kernel": np.arange(6, dtype=np.float32).reshape(2, 3), "bias": np.float32(2)}


def sent(value):
    return messages.decode(messages.encode(value))


def test_checkpoints_models_and_errors_reach_other_workers_whole():
    progress = Progress("rl", True, 7, best={"xe": {"step": 3, "loss": float("inf")}})
    checkpoint = sent(Checkpoint(progress, WEIGHTS, "adam", {"iterations": np.array(7)}))
    assert (checkpoint.progress, checkpoint.optimizer) == (progress, {"iterations": 7})
    assert_same_arrays(checkpoint.weights, WEIGHTS)

    words, trained = Vocabulary([Entry("é"), Entry('"')]), {"type": "array", "of": [0]}
    model = sent(StoredModel("m", load_config("tiny"), words, WEIGHTS, True, trained))
    assert (model.config, model.trained) == (load_config("tiny"), trained)
    assert model.vocabulary.entries == words.entries

    error = sent(DamagedCheckpointError("step-3.npz: is cut short"))
    assert (type(error), str(error)) == (InputError, "step-3.npz: is cut short")


def test_a_message_that_needs_unpickling_is_refused():
    buffer = io.BytesIO()
    text = np.frombuffer(b'{"type": "array", "of": 0}', np.uint8)
    np.savez(buffer, np.array([{}], object), json=text)
    with pytest.raises(ValueError, match="allow_pickle"):
        messages.decode(buffer.getvalue())


def test_cpu_replicas_hide_the_gpus(monkeypatch):
    calls = []
    monkeypatch.setattr(tf.config, "set_visible_devices", lambda *given: calls.append(given))
    assert Cluster("mirrored", cpu_replicas=2).strategy.num_replicas_in_sync == 2
    assert calls == [([], "GPU")]
