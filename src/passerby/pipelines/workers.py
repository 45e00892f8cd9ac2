"""Running a batch's steps on local processes or on a Dask cluster. A step whose worker dies is run again."""

import os
import queue
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from typing import Any, NamedTuple

import loky

from passerby.errors import InputError

_TRIES, _MOST_WORKERS = 3, 8
_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS", "OPENCV_FOR_THREADS_NUM")


class Plan(NamedTuple):
    first: list[tuple[Callable[[int], None], int]]
    """Calls that may run side by side."""
    last: Callable[[], dict[str, Any]]
    """Comes after those."""


def _after(last: Callable[[], dict[str, Any]], *_: None) -> dict[str, Any]:
    return last()


def on_processes(plans: Mapping[int, Plan], workers: int | None) -> Iterator[tuple[int, object]]:
    """Each plan's result or error, as it ends. The cores are shared out among the workers."""
    cores = loky.cpu_count()
    count = max(min(workers or min(cores, _MOST_WORKERS), sum(max(len(plan.first), 1) for plan in plans.values())), 1)
    limits = {name: os.environ.get(name, str(max(cores // count, 1))) for name in _THREAD_LIMITS}
    # A pool for each worker, so that one that dies takes no other with it.
    idle: queue.Queue[Any] = queue.Queue()
    pools, stopped = [loky.ProcessPoolExecutor(1, env=limits) for _ in range(count)], False
    for pool in pools:
        idle.put(pool)

    def run(function: Callable[..., Any], *arguments: object) -> Any:
        pool = idle.get()
        try:
            for _ in range(_TRIES):
                try:
                    return None if stopped else pool.submit(function, *arguments).result()
                except BrokenProcessPool:
                    pools.append(pool := loky.ProcessPoolExecutor(1, env=limits))
            raise InputError(f"its worker died {_TRIES} times, perhaps for lack of memory; try fewer --workers")
        finally:
            idle.put(pool)

    def finish(last: Callable[[], dict[str, Any]], before: list[Future[None]]) -> Any:
        return run(_after, last, *(future.result() for future in before))

    threads = ThreadPoolExecutor(count)
    try:
        firsts = {number: [threads.submit(run, *call) for call in plan.first] for number, plan in plans.items()}
        lasts = {threads.submit(finish, plan.last, firsts[number]): number for number, plan in plans.items()}
        for future in as_completed(lasts):
            yield lasts[future], future.exception() or future.result()
    finally:
        stopped = True
        threads.shutdown(wait=False, cancel_futures=True)
        for pool in pools:
            pool.shutdown(kill_workers=True)


def on_cluster(plans: Mapping[int, Plan], scheduler: str) -> Iterator[tuple[int, object]]:
    try:
        import distributed
    except ImportError:
        raise InputError("--scheduler needs Dask; install it with pip install 'passerby[cluster]'") from None
    try:
        client = distributed.Client(scheduler, timeout=10, set_as_default=False)
    except (OSError, ValueError):
        raise InputError(
            f"--scheduler {scheduler}: does not answer; start `dask scheduler` there, or check the address"
        ) from None
    with client:
        lasts = {
            client.submit(
                _after, plan.last, *(client.submit(*call, pure=False) for call in plan.first), pure=False
            ): number
            for number, plan in plans.items()
        }
        for future in distributed.as_completed(lasts, loop=client.loop):
            yield lasts[future], future.result() if future.status == "finished" else future.exception()
