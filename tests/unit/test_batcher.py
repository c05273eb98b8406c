import asyncio
import threading

import pytest

from cbsum_tf.serving.batcher import Batcher
from cbsum_tf.serving.protocol import RequestError


class Model:
    """Doubles numbers, once it is let go."""

    def __init__(self):
        self.batches, self.go = [], threading.Event()

    def __call__(self, rows):
        self.batches.append(rows)
        assert self.go.wait(60)
        return [2 * row for row in rows]


async def started(*coroutines):
    tasks = list(map(asyncio.ensure_future, coroutines))
    await asyncio.sleep(0.05)
    return tasks


def test_waiting_rows_share_batches_by_key_and_a_full_queue_refuses_at_once():
    async def check():
        model, batcher = Model(), Batcher(46)
        tasks = await started(batcher.submit("a", model, [1]))
        asked = [("a", [2, 3]), ("b", [4]), ("a", [5] * 40), ("a", [6, 7])]
        *others, abandoned = await started(*(batcher.submit(k, model, rows) for k, rows in asked))
        with pytest.raises(RequestError, match="is full") as refusal:
            await batcher.submit("a", model, [8])
        assert refusal.value.status == 503
        abandoned.cancel()
        tasks += others + await started(batcher.submit("b", model, [9]))
        model.go.set()
        assert await asyncio.gather(*tasks) == [[2], [4, 6], [8], [10] * 40, [18]]
        assert model.batches == [[1], [2, 3, *[5] * 30], [4, 9], [5] * 10]

    asyncio.run(check())


def test_the_queue_goes_on_after_a_failure():
    async def check():
        batcher = Batcher(2)
        with pytest.raises(ZeroDivisionError):
            await batcher.submit("a", lambda rows: 1 / 0, [1, 2])
        assert await batcher.submit("a", list, [1, 2]) == [1, 2]

    asyncio.run(check())
