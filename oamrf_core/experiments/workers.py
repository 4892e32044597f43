"""Where cases run: on this machine's cores, or on a Dask cluster. Each case gets one BLAS thread wherever it runs."""

import inspect
import io
import logging
import multiprocessing
import os
import pickle
import sys
import threading
import time
from collections.abc import Generator, Sequence
from concurrent.futures import BrokenExecutor
from itertools import islice
from typing import Any

import cloudpickle
from joblib import Parallel, delayed, effective_n_jobs, parallel_config
from threadpoolctl import threadpool_limits

from oamrf_core.errors import InputError
from oamrf_core.experiments.cases import Case, Row, failure
from oamrf_core.experiments.code_digest import LIBRARY_CODE, is_users

Outcomes = Generator[tuple[Case, Row], None, None]

_WORKER_DIED = "The worker process died; if it ran out of memory, use fewer jobs or smaller images."
_OTHER_CODE = "A worker has other code; install the same on every machine, and restart Python after editing it."
_CONNECT_SECONDS = 10
_QUEUED_FOR_EACH_THREAD = 4
_QUEUED_AT_LEAST = 64


def run_locally(cases: Sequence[Case], jobs: int | None = None) -> Outcomes:
    """Yield each case with its row, in the order in which they finish. ``jobs`` defaults to every core."""
    processes = min(jobs or effective_n_jobs(-1), len(cases))
    if jobs == 1:
        yield from ((case, _run_here(case)) for case in cases)
        return
    waiting = dict(enumerate(cases))
    while waiting:
        try:
            for index, row in _in_processes(dict(waiting), processes):
                yield waiting.pop(index), row
        except BrokenExecutor:
            # A dead worker takes the pool with it. The culprit is among the first few left, so run those singly.
            for index in list(islice(waiting, processes)):
                case = waiting.pop(index)
                yield case, _alone(case)


def _in_processes(cases: dict[int, Case], processes: int) -> Generator[tuple[int, Row], None, None]:
    # Asked for one job, joblib would run it in this process, where a crash ends the sweep.
    with parallel_config("loky", inner_max_num_threads=1, initializer=_end_with_parent):
        pool = Parallel(max(processes, 2), return_as="generator_unordered", batch_size=1, max_nbytes=None)
        results = pool(delayed(_numbered)(index, _packed(case), LIBRARY_CODE) for index, case in cases.items())
    yield from results


def _end_with_parent() -> None:
    """Without this, the workers of a killed sweep would hold their memory for minutes."""
    parent = multiprocessing.parent_process()
    assert parent is not None

    def watch() -> None:
        if sys.platform == "win32":  # there an orphan keeps its parent's id, and only there can loky wait on a parent
            parent.join()
        else:
            while os.getppid() == parent.pid:
                time.sleep(1)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _alone(case: Case) -> Row:
    try:
        return dict(_in_processes({0: case}, 1))[0]
    except BrokenExecutor:
        return failure(_WORKER_DIED)


def _numbered(index: int, packed: bytes, code: str) -> tuple[int, Row]:
    return index, _run_packed(packed, code)


def _run_here(case: Case) -> Row:
    with threadpool_limits(1):
        return case.run()


def run_on_cluster(cases: Sequence[Case], scheduler: str) -> Outcomes:
    """As ``run_locally``, on a Dask cluster. The scheduler gives a lost worker's cases to the others."""
    try:
        from distributed import Client, KilledWorker, as_completed
        from distributed.utils import silence_logging_cmgr
    except ImportError:
        raise InputError("A cluster needs Dask", "run pip install 'dask[distributed]' to add it") from None
    try:
        client = Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise InputError(f"No Dask scheduler answers at {scheduler}", "give the address that it printed") from None
    with silence_logging_cmgr(logging.CRITICAL), client:  # Dask logs tracebacks for faults that are reported below
        waiting, sent, finished = iter(cases), {}, as_completed(loop=client.loop)

        # A case may carry megabytes of training images, so the scheduler holds only enough to keep its workers busy.
        queued = max(_QUEUED_AT_LEAST, _QUEUED_FOR_EACH_THREAD * sum(client.nthreads().values()))

        def send(count: int) -> None:
            for case in islice(waiting, count):
                future = client.submit(_run_packed, _packed(case), LIBRARY_CODE, pure=False)
                sent[future.key] = case
                finished.add(future)

        send(queued)
        for future in finished:
            if future.cancelled():
                raise InputError(f"The scheduler at {scheduler} has gone", "start it, then run this again to resume")
            try:
                row = future.result()
            except KilledWorker:
                row = failure(_WORKER_DIED)
            except Exception as error:  # such as a worker without this package
                row = failure(f"The worker could not run the case: {error}")
            yield sent.pop(future.key), row
            send(1)


class _ByValue(cloudpickle.Pickler):
    """Sends the user's functions and classes themselves: a worker may lack their files, or hold an older import."""

    def reducer_override(self, thing: Any) -> Any:
        is_code = inspect.isfunction(thing) or inspect.isclass(thing)
        if not (is_code and is_users(thing) and (module := sys.modules.get(thing.__module__))):
            return super().reducer_override(thing)
        cloudpickle.register_pickle_by_value(module)
        try:
            return super().reducer_override(thing)
        finally:
            cloudpickle.unregister_pickle_by_value(module)


def _packed(case: Case) -> bytes:
    for pickler in (_ByValue, cloudpickle.Pickler):  # code that holds a lock or an open file can go only by its name
        try:
            pickler(stream := io.BytesIO()).dump(case)
            return stream.getvalue()
        except (TypeError, pickle.PicklingError) as error:
            reason = error
    raise InputError(f"The work cannot be sent to other processes ({reason})", "run it here, with --jobs 1 or jobs=1")


def _run_packed(packed: bytes, code: str) -> Row:
    if code != LIBRARY_CODE:
        return failure(_OTHER_CODE)
    case = pickle.loads(packed)
    threadpool_limits(1)  # for good: the limit is the process's, so undoing it would reach the worker's other threads
    return case.run()
