import numpy as np
import pytest
import tensorflow as tf

from data_pipeline import PreparedData, make_dataset, prepare
from data_pipeline.dataset import Position
from data_pipeline.preparation import records
from data_pipeline.preparation.vocabulary import START_ID, STOP_ID, UNKNOWN_ID
from tests.reference import rows
from tests.support import VOCABULARY, write_rows


def prepared(folder, pairs):
    file = write_rows(folder / "in.jsonl", [{"article": a, "summary": s} for a, s in pairs])
    prepare(file, folder / "data", validation_fraction=0)
    return PreparedData(folder / "data")


@pytest.fixture(scope="module")
def numbered(tmp_path_factory):
    """150 pairs in four shards. Each article's first word is its own."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(records, "PAIRS_PER_SHARD", 40)
        pairs = [(f"w{number} a", "a " * (1 + number % 10)) for number in range(150)]
        return prepared(tmp_path_factory.mktemp("numbered"), pairs)


def order(data, **options):
    batches = make_dataset(data, data.vocabulary(), batch_size=4, **options)
    return [[word for word in batch["source_ids"][:, 0].numpy() if word] for batch in batches]


def test_ids_and_both_decoders_targets(tmp_path):
    data = prepared(tmp_path, [("a xx b xx yy late", "yy late xx"), ("zz c", "zz a b c d e")])
    (batch,) = make_dataset(
        data, VOCABULARY, batch_size=3, max_source_length=5, max_target_length=5
    )
    a, b, c, d, size, unknown = 4, 5, 6, 7, len(VOCABULARY), UNKNOWN_ID
    assert {name: rows(ids) for name, ids in batch.items()} == {
        "source_ids": [[a, size + 1, b, size + 1, size + 4], [size, c], []],
        "sentence_ids": [[1] * 5, [1, 1], []],
        # "late" lies past the cut, and a summary that is cut has no stop token.
        "pointer_target_ids": [[size + 4, unknown, size + 1, STOP_ID], [size, a, b, c, d], []],
        "closed_book_target_ids": [[unknown] * 3 + [STOP_ID], [unknown, a, b, c, d], []],
        "input_ids": [[START_ID] + [unknown] * 3, [START_ID, unknown, a, b, c], []],
    }


def test_the_order_is_a_function_of_seed_and_epoch(numbered):
    both = order(numbered, seed=1, epochs=2)
    first, second = np.concatenate(both[:38]), np.concatenate(both[38:])
    assert len(set(first)) == 150 and sorted(first) == sorted(second)
    assert first.tolist() != second.tolist()
    tf.random.set_seed(0)
    assert both[:38] == order(numbered, seed=1) != order(numbered, seed=2)


@pytest.mark.parametrize("steps", [5, 38, 41])
def test_a_position_resumes_the_stream(numbered, steps):
    position = Position()
    for _ in range(steps):
        position = position.after_batch(4, 150)
    assert (
        order(numbered, start=position, epochs=2)[:20]
        == order(numbered, epochs=2)[steps : steps + 20]
    )


def test_batches_are_of_like_length(numbered):
    batches = [b["input_ids"].numpy() for b in make_dataset(numbered, VOCABULARY, batch_size=4)]
    assert sum(map(np.count_nonzero, batches)) > 0.93 * sum(ids.size for ids in batches)
    widths = [ids.shape[1] for ids in batches[:32]]
    assert widths != sorted(widths)


def test_workers_share_each_global_batch(numbered):
    parts = [order(numbered, input_context=tf.distribute.InputContext(3, n, 3)) for n in range(3)]
    assert [a + b + c for a, b, c in zip(*parts, strict=True)] == order(numbered)


def test_no_python_runs_in_the_pipeline(numbered):
    serialized = make_dataset(numbered, VOCABULARY)._as_serialized_graph().numpy()
    graph = tf.compat.v1.GraphDef.FromString(serialized)
    nodes = [*graph.node, *(node for f in graph.library.function for node in f.node_def)]
    ops = {node.op for node in nodes}
    assert "TFRecordDataset" in ops
    assert not [op for op in ops if "PyFunc" in op or "Generator" in op]
