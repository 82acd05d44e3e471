"""Writes posts and responses that cost a language analysis about what real ones do.

Run: python -m benchmarks.made_up_posts FILE.csv POSTS CONDITION...

Phrases from the demo study alternate with words drawn at their frequency in English, so the vocabulary grows with the
corpus. Each condition has its own pet phrases, and a response echoes words of its post.
"""

import csv
import sys
from itertools import accumulate
from pathlib import Path
from random import Random

from spellchecker import SpellChecker

DEMO = Path(__file__).parents[1] / "workflows/demo_study/posts.csv"
DOMAINS, PET_PHRASES = 6, 40
EMOJIS = "🙂💙🤗🙏🌱"


class Writer:
    def __init__(self):
        self.rng = Random(1)
        with DEMO.open(encoding="utf-8") as file:
            self.prose = [word for row in list(csv.reader(file))[1:] for text in row[2:] for word in text.split()]
        self.words, counts = zip(*sorted(SpellChecker().word_frequency.dictionary.items()), strict=True)
        self.reach = list(accumulate(counts))

    def phrase(self):
        start = self.rng.randrange(len(self.prose))
        return self.prose[start : start + self.rng.randint(2, 7)]

    def loose_words(self, count):
        """One in 500 has a slip."""
        words = self.rng.choices(self.words, cum_weights=self.reach, k=count)
        return [word + word[-1] if self.rng.random() < 0.002 else word for word in words]

    def text(self, length, topic, pets=()):
        words, wanted = [], length * self.rng.uniform(0.6, 1.4)
        while len(words) < wanted:
            words += self.rng.choice(pets) if pets and self.rng.random() < 0.15 else self.phrase()
            words += self.loose_words(self.rng.randint(0, 5))
            words += [self.rng.choice(topic)] if self.rng.random() < 0.2 else []
        return " ".join([*words, *self.rng.sample(EMOJIS, self.rng.random() < 0.2)])


def write(path, posts, conditions):
    writer = Writer()
    pets = [[writer.phrase() for _ in range(PET_PHRASES)] for _ in conditions]
    with path.open("w", encoding="utf-8", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(["id", "domain", "text", *conditions])
        for post in range(1, posts + 1):
            topic = sorted(writer.loose_words(40), key=len)[-6:]
            responses = [writer.text(180, topic, own) for own in pets]
            rows.writerow([post, f"domain-{post % DOMAINS}", writer.text(120, topic), *responses])


if __name__ == "__main__":
    write(Path(sys.argv[1]), int(sys.argv[2]), sys.argv[3:])
