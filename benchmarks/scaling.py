"""What ten times the data costs, beside a released version.

Run: python -m benchmarks.scaling RELEASED_CHECKOUT [POSTS]

The small study is the size of Lee et al.'s Study 2: 120 posts (or POSTS), 3 conditions, 202 raters and 12,120 ratings.
The large one has ten times the posts and raters, and the wide one has 20 conditions. Texts are made up and ratings are
simulated. Times are seconds on the clock from start to exit, so the machine should be idle.
"""

import csv
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from functools import cache
from itertools import product
from math import inf
from pathlib import Path
from random import Random
from statistics import median

import tomli_w

from benchmarks import made_up_posts

HERE = Path(__file__).resolve().parents[1]
PATIENCE = 2  # the released version is stopped once it has taken this many times as long
ROUNDS = 5  # for the small study, whose commands take so few seconds that one run says little
POSTS_EACH, QUESTIONS = 10, ("empathy", "appropriateness")
COMMANDS = {
    "analyse": ["analyse", "s"],
    "analyse --report": ["analyse", "s", "--report", "report.html"],
    "simulate": ["simulate", "s"],
}


@dataclass(frozen=True)
class Size:
    posts: int
    raters: int
    conditions: int

    @property
    def keys(self):
        return [f"c{number}" for number in range(1, self.conditions + 1)]

    def __str__(self):
        ratings = self.raters * POSTS_EACH * self.conditions * len(QUESTIONS)
        return f"{self.posts:,} posts, {self.conditions} conditions, {self.raters:,} raters, {ratings:,} ratings"


def harken(checkout, folder, *arguments, limit=None):
    """Runs a command in `folder`, on the store there. Returns the seconds, or None if the limit ended it."""
    command, start = [sys.executable, checkout / "manage.py", *arguments], time.perf_counter()
    environment = os.environ | {"HARKEN_DATA_DIR": str(folder / "store"), "DATABASE_URL": ""}
    streams = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=folder, env=environment, start_new_session=True, **streams) as process:
        try:
            errors = process.communicate(timeout=limit)[1]
        except subprocess.TimeoutExpired:
            return None
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)  # with its workers
    if process.returncode:
        sys.exit(f"`{' '.join(arguments)}` failed in {checkout}:\n{errors}")
    return time.perf_counter() - start


def study(size):
    design = {"page": "post", "posts_per_participant": POSTS_EACH, "participants": size.raters, "spread_over": "domain"}
    scale = {"definition": "As you understand it.", "labels": ["Not at all", "Slightly", "Somewhat", "Very", "Fully"]}
    return {
        "slug": "s",
        "title": "Scaling",
        "design": design,
        "questions": [{"key": key, "text": f"How much {key}?", **scale} for key in QUESTIONS],
        "conditions": [{"key": key} for key in size.keys],
    }


def ratings(size):
    """Posts go round in a new order each time, as in a balanced study. The SDs are about those of Study 2."""
    rng, waiting = Random(1), []
    effect = cache(lambda sd, *level: rng.gauss(0, sd))
    yield "participant", "post", "condition", "question", "value"
    for rater in range(size.raters):
        if len(waiting) < POSTS_EACH:
            waiting = rng.sample(range(1, size.posts + 1), size.posts)
        posts, waiting = waiting[:POSTS_EACH], waiting[POSTS_EACH:]
        for post, key, question in product(posts, size.keys, QUESTIONS):
            terms = (0.1, key), (0.14, post), (0.55, rater), (0.22, post, rater), (0.26, post, key), (0.17, rater, key)
            value = 3.4 + sum(effect(*term, question) for term in terms) + rng.gauss(0, 0.7)
            yield f"r{rater}", post, key, question, min(5, max(1, round(value)))


def prepare(size, released, folder):
    """A folder for each version, with the same store."""
    ours, theirs = folder / "ours", folder / "released"
    theirs.mkdir()
    (theirs / "study.toml").write_text(tomli_w.dumps(study(size)))
    made_up_posts.write(theirs / "posts.csv", size.posts, size.keys)
    with (theirs / "ratings.csv").open("w", newline="") as file:
        csv.writer(file).writerows(ratings(size))
    harken(released, theirs, "study", "create", "study.toml")
    harken(released, theirs, "import_posts", "s", "posts.csv")
    harken(released, theirs, "import_ratings", "s", "ratings.csv")
    shutil.copytree(theirs, ours)
    harken(HERE, ours, "migrate")
    return ours, theirs


def side_by_side(arguments, ours, released, theirs, rounds):
    """The median seconds of this version and of the released one, which is infinite where it was stopped."""
    now, before = [], []
    for _ in range(rounds):
        now.append(harken(HERE, ours, *arguments))
        before.append(harken(released, theirs, *arguments, limit=PATIENCE * now[-1]) or inf)
    return median(now), median(before)


def measure(size, released, rounds=1, warm_up=False):
    """Prints a row for each command, and returns this version's seconds."""
    seconds = {}
    with tempfile.TemporaryDirectory() as name:
        ours, theirs = prepare(size, released, Path(name))
        for checkout, folder in ((HERE, ours), (released, theirs)) if warm_up else ():
            harken(checkout, folder, *COMMANDS["analyse --report"])  # compiles the modules and finds the fonts
        for title, arguments in COMMANDS.items():
            now, before = side_by_side(arguments, ours, released, theirs, rounds)
            seconds[title] = now
            before, bound = (before, "") if before < inf else (PATIENCE * now, "more than ")
            print(f"| {size} | `{title}` | {now:.1f} | {bound}{before:.1f} | {bound}{before / now:.2f} |", flush=True)
    return seconds


def main(released, posts=120):
    if not (released / "manage.py").is_file() or posts < POSTS_EACH:
        sys.exit(f"Give a checkout of the released version, and at least {POSTS_EACH} posts.")
    raters = round(posts * 202 / 120)
    print("| Study | Command | This version, s | Released, s | Released over this |\n" + "|---" * 5 + "|")
    small = measure(Size(posts, raters, 3), released, ROUNDS, warm_up=True)
    large = measure(Size(10 * posts, 10 * raters, 3), released)
    measure(Size(posts, raters, 20), released)
    print("\n| Command | Ten times the data takes, times as long |\n|---|---|")
    for title in COMMANDS:
        print(f"| `{title}` | {large[title] / small[title]:.1f} |")


if __name__ == "__main__":
    if not sys.argv[1:]:
        sys.exit(__doc__)
    main(Path(sys.argv[1]).resolve(), *map(int, sys.argv[2:]))
