"""A bounded queue that batches the rows of concurrent requests, which take turns."""

import asyncio
import dataclasses
from collections import deque
from collections.abc import Callable, Hashable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from cbsum_tf.serving.protocol import RequestError

Predict = Callable[[list[Any]], list[Any]]


@dataclasses.dataclass(eq=False)
class _Job:
    """The rows of one request, and the results that they have so far."""

    key: Hashable
    predict: Predict
    rows: list[Any]
    pending: deque[tuple[int, float]]  # the index and the cost of each row that is in no batch yet
    future: asyncio.Future[list[Any]]
    results: dict[int, Any] = dataclasses.field(default_factory=dict)  # by the row's index


class Batcher:
    """Runs batches in worker threads. A free thread starts at once, on however few rows wait.

    The request at the head of the queue starts a batch, and the others with its key join in, a row
    each in turn. When the batch ends, they all go to the back. So a small request beside a large
    one waits only for a running batch to end, and then for its own.
    """

    def __init__(self, max_rows: int, threads: int) -> None:
        self._max_rows = max_rows
        self._queue: list[_Job] = []
        self._threads = threads
        self._executor = ThreadPoolExecutor(threads)
        self._workers: list[asyncio.Task[None]] = []

    async def submit(
        self, key: Hashable, predict: Predict, rows: list[Any], costs: list[float]
    ) -> list[Any]:
        """Returns the results of `predict` for the rows. Cancelling drops the rows that wait.

        Args:
            key: only rows with the same key share a batch.
            predict: maps a batch of rows to their results.
            rows: the request's rows.
            costs: the fraction of a batch that each row takes up.
        """
        if not rows:
            return []
        # The largest request is not counted, or it alone could keep all others out.
        sizes = [len(rows), *(len(job.pending) for job in self._queue)]
        if sum(sizes) - max(sizes) > self._max_rows:
            raise RequestError("the queue is full; try again shortly", 503)
        future = asyncio.get_running_loop().create_future()
        job = _Job(key, predict, rows, deque(enumerate(costs)), future)
        self._queue.append(job)
        self._workers = [worker for worker in self._workers if not worker.done()]
        for _ in range(min(self._threads - len(self._workers), len(rows))):
            self._workers.append(asyncio.create_task(self._work()))
        try:
            return await future
        finally:
            job.pending.clear()

    async def _work(self) -> None:
        while any(job.pending for job in self._queue):
            batch = self._next_batch()
            await self._run(batch)
            served = {job for job, _ in batch}
            waiting = (job for job in self._queue if job.pending and not job.future.done())
            self._queue = sorted(waiting, key=served.__contains__)

    def _next_batch(self) -> list[tuple[_Job, int]]:
        waiting = [job for job in self._queue if job.pending]
        turns = deque(job for job in waiting if job.key == waiting[0].key)
        batch: list[tuple[_Job, int]] = []
        room = 1.0
        while turns:
            job = turns.popleft()
            index, cost = job.pending[0]
            if cost <= room or not batch:
                job.pending.popleft()
                batch.append((job, index))
                room -= cost
                if job.pending:
                    turns.append(job)
        return batch

    async def _run(self, batch: list[tuple[_Job, int]]) -> None:
        jobs = [job for job, _ in batch]
        rows = [job.rows[index] for job, index in batch]
        try:
            loop = asyncio.get_running_loop()
            results = await loop.run_in_executor(self._executor, jobs[0].predict, rows)
        except Exception as error:  # the batch's clients get it, and the queue goes on
            for job in jobs:
                if not job.future.done():
                    job.future.set_exception(error)
            return
        for (job, index), result in zip(batch, results, strict=True):
            job.results[index] = result
            if len(job.results) == len(job.rows) and not job.future.done():
                job.future.set_result([job.results[n] for n in range(len(job.rows))])
