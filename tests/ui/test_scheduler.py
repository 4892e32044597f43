"""The queue is bounded and fair, and work that nobody wants stops."""

import itertools
import threading
import time

import pytest

from oamrf_core.errors import InputError
from oamrf_core.ui.jobs.scheduler import Job, Queue


def eventually(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def endless(closed=None):
    try:
        for count in itertools.count():
            time.sleep(0.001)
            yield count
    finally:
        if closed:
            closed.set()


def short():
    yield from (1, None, 2)


@pytest.fixture
def queue():
    made = Queue(workers=1, capacity=3, memory=100)
    yield made
    made.close()


def test_an_endless_job_does_not_hold_up_a_short_one(queue):
    slow = queue.submit(Job(endless(), patience=600))
    eventually(lambda: slow.items)
    quick = queue.submit(Job(short(), patience=600))
    eventually(lambda: quick.done)
    assert quick.items == [1, 2]
    assert not slow.done


@pytest.mark.parametrize("head_start", [600, 0.05])
def test_a_lagging_job_waits_for_an_urgent_one_s_first_item_but_not_for_long(head_start, monkeypatch):
    monkeypatch.setattr("oamrf_core.ui.jobs.scheduler._HEAD_START_SECONDS", head_start)
    queue, go = Queue(workers=2, capacity=3, memory=100), threading.Event()

    def slow_to_start():
        go.wait(120)
        yield from endless()

    queue.submit(Job(slow_to_start(), patience=600))
    lagging = queue.submit(Job(short(), lag=10, patience=600))
    if head_start == 600:
        time.sleep(0.1)
        assert not lagging.started
        go.set()
    eventually(lambda: lagging.done)
    go.set()
    queue.close()


def test_a_full_queue_refuses_until_a_job_is_cancelled(queue):
    jobs = [queue.submit(Job(endless(), patience=600)) for _ in range(3)]
    with pytest.raises(InputError, match="too much work"):
        queue.submit(Job(short()))
    jobs[0].cancel()
    late = queue.submit(Job(short(), patience=600))
    eventually(lambda: late.done)
    assert late.items == [1, 2]


def test_an_abandoned_job_stops_and_cleans_up(queue):
    closed = threading.Event()
    job = Job(endless(closed), patience=0.2)
    queue.submit(job)
    eventually(lambda: job.done)
    assert job.stopped
    assert closed.is_set() or not job.items


def test_a_job_goes_on_while_one_watcher_is_left(queue):
    job = Job(endless(), patience=600)
    job.want("another")
    queue.submit(job).cancel()
    eventually(lambda: len(job.items) > 50)
    job.cancel("another")
    eventually(lambda: job.done)


def test_heavy_jobs_wait_for_memory_and_light_ones_do_not(queue):
    first = queue.submit(Job(endless(), weight=10**9, patience=600))
    eventually(lambda: first.started)
    second, light = (queue.submit(Job(short(), weight=weight, patience=600)) for weight in (50, 10))
    eventually(lambda: light.done)
    assert not second.started
    first.cancel()
    eventually(lambda: second.done)


@pytest.mark.parametrize(
    ("error", "shown"), [(InputError("Bad; mend it."), "Bad; mend it."), (KeyError("/secret"), "failed")]
)
def test_a_failure_becomes_a_sentence_and_the_worker_lives_on(queue, error, shown):
    def failing():
        yield 1
        raise error

    failed, after = queue.submit(Job(failing(), patience=600)), queue.submit(Job(short(), patience=600))
    eventually(lambda: failed.done and after.done)
    assert shown in failed.error
    assert "secret" not in failed.error
    assert after.items == [1, 2]
