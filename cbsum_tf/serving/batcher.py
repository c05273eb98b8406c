"""A bounded queue that runs the rows of concurrent requests together."""

import asyncio
from collections.abc import Callable, Hashable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from cbsum_tf.config.defaults import ARTICLES_PER_CALL
from cbsum_tf.serving.protocol import RequestError, Row

Predict = Callable[[list[Row]], list[Row]]


class _Waiting(NamedTuple):
    key: Hashable
    predict: Predict
    row: Row
    result: asyncio.Future[Row]


class Batcher:
    """Runs one batch at a time, of whatever has come in meanwhile. No row waits for company."""

    def __init__(self, most_rows: int) -> None:
        self._most_rows = most_rows
        self._waiting: list[_Waiting] = []
        self._running = 0
        self._worker: asyncio.Task[None] | None = None
        self._thread = ThreadPoolExecutor(1)

    async def submit(self, key: Hashable, predict: Predict, rows: list[Row]) -> list[Row]:
        """The results of `predict` for the rows. Only rows with the same `key` share a batch."""
        if len(rows) > self._most_rows:
            raise RequestError(
                f"{len(rows):,} rows are more than the queue holds, {self._most_rows:,}", 503
            )
        self._drop_abandoned()
        if self._running + len(self._waiting) + len(rows) > self._most_rows:
            raise RequestError("the queue is full; try again shortly", 503)
        loop = asyncio.get_running_loop()
        added = [_Waiting(key, predict, row, loop.create_future()) for row in rows]
        self._waiting += added
        if self._worker is None or self._worker.done():
            self._worker = asyncio.create_task(self._work())
        return await asyncio.gather(*(waiting.result for waiting in added))

    def _drop_abandoned(self) -> None:
        self._waiting = [waiting for waiting in self._waiting if not waiting.result.done()]

    async def _work(self) -> None:
        self._drop_abandoned()
        while self._waiting:
            key = self._waiting[0].key
            await self._run([w for w in self._waiting if w.key == key][:ARTICLES_PER_CALL])
            self._drop_abandoned()

    async def _run(self, batch: list[_Waiting]) -> None:
        taken = {waiting.result for waiting in batch}
        self._waiting = [waiting for waiting in self._waiting if waiting.result not in taken]
        self._running = len(batch)
        try:
            results = await asyncio.get_running_loop().run_in_executor(
                self._thread, batch[0].predict, [waiting.row for waiting in batch]
            )
            for waiting, result in zip(batch, results, strict=True):
                if not waiting.result.done():
                    waiting.result.set_result(result)
        except Exception as error:  # it goes to the clients; the queue goes on
            for waiting in batch:
                if not waiting.result.done():
                    waiting.result.set_exception(error)
        finally:
            self._running = 0
