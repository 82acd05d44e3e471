"""How long an erasure keeps others from writing to a large SQLite store. Run: python -m benchmarks.erasing

The study has 20,000 posts and a million answers, and people took part a moment ago. Another connection asks for the
write lock again and again, as a rating page would.
"""

import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from benchmarks.load_study import installed, table

PEOPLE = 16_667


def longest_wait(path, work):
    longest = 0.0
    with closing(sqlite3.connect(path, timeout=60, isolation_level=None)) as store, ThreadPoolExecutor() as pool:
        running = pool.submit(work)
        while not running.done():
            started = time.monotonic()
            store.execute("BEGIN IMMEDIATE")
            longest = max(longest, time.monotonic() - started)
            store.execute("COMMIT")
            time.sleep(0.02)
        running.result()
    return longest


if __name__ == "__main__":
    with (
        table("Store", "`erase` took", "The longest wait to write") as row,
        installed(None, PEOPLE + 200, 20_000) as harken,
    ):
        harken.call_function("benchmarks.filling.fill", PEOPLE)
        path, started = harken.folder / "harken-data/harken.sqlite3", time.monotonic()
        wait = longest_wait(path, lambda: harken.run("erase", "s", "P0007", "--yes"))
        row(f"{path.stat().st_size / 2**20:.0f} MB", f"{time.monotonic() - started:.1f} s", f"{wait:.2f} s")
