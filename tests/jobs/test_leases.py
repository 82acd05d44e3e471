"""A runner that waits for the database is not dead."""

import threading
import time

import pytest
from django.db import connections, transaction

from jobs import batches, ledger, runner
from jobs.handlers import HANDLERS, Handler
from jobs.models import Job, Lane
from jobs.waiting import run_here
from tests.support.threads import at_once

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.mark.parametrize(("names", "with_a_sweeper"), [(["slow"], False), (["slow"], True), (["quick", "slow"], True)])
def test_a_long_wait_for_a_lock_repeats_no_job(monkeypatch, names, with_a_sweeper):
    """Alone, the slow job's runner waits to renew its lease. With the quick one, it waits to store that."""
    monkeypatch.setattr(ledger, "LEASE", ledger.LEASE / 8)
    monkeypatch.setattr(runner, "RENEW_SECONDS", runner.RENEW_SECONDS / 8)
    started, is_locked, is_over, has_ended = [], threading.Event(), threading.Event(), threading.Event()
    Lane.objects.create(name="contested")

    def perform(name):
        started.append(name)
        (is_locked if name == "quick" else is_over).wait(30)

    def store(results):
        Lane.objects.select_for_update().get(name="contested")  # as a reply waits for its study on PostgreSQL
        return [None] * len(results)

    def hold_the_lock():
        while len(started) < len(names):
            time.sleep(0.01)
        with transaction.atomic():
            Lane.objects.select_for_update().get(name="contested")
            is_locked.set()
            time.sleep(3)
        time.sleep(1.5)
        is_over.set()

    def run():
        run_here("batch", tick=lambda: None)
        has_ended.set()

    def sweep():
        while with_a_sweeper and not has_ended.wait(0.02):
            ledger.tidy()
        connections.close_all()

    monkeypatch.setitem(HANDLERS, "slow", Handler(lambda jobs: [job.key for job in jobs], perform, store, lambda _: 4))
    batches.enqueue("slow", "batch", [batches.NewJob(name, "lane", {}) for name in names])
    at_once([run, hold_the_lock, sweep])
    assert sorted(started) == names
    assert list(Job.objects.values_list("status", "attempts")) == [("done", 1)] * len(names)
