"""Counting a text's words by category."""

import tomllib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files
from itertools import zip_longest

import numpy as np
import pandas as pd

from analysis.language.tokens import words_in

Weights = dict[str, float]  # by category


class Dictionary:
    """An entry is a word or a phrase, and `*` after a word stands for any ending.

    With `exclusive`, only the most specific entry at each place counts, as dictionary files expect.
    Otherwise each category is matched on its own.
    """

    def __init__(
        self, name: str, categories: Sequence[str], entries: Mapping[str, Weights], exclusive: bool = True
    ) -> None:
        self.name, self.categories, self.exclusive = name, list(categories), exclusive
        self.skipped: list[str] = []  # emoticons and patterns, which are not words
        self._by_first_word: dict[str, list[tuple[list[str], Weights]]] = defaultdict(list)
        for entry, weights in entries.items():
            if pattern := _pattern_of(entry):
                self._by_first_word[pattern[0]].append((pattern[1:], weights))
            else:
                self.skipped.append(entry)
        self._starting_with = cache(self._find_entries)

    def counts(self, texts: Sequence[list[str]]) -> pd.DataFrame:
        rows = [self._count(words) for words in texts]
        return pd.DataFrame(np.array(rows).reshape(len(texts), -1), columns=self.categories)

    def categories_of(self, word: str) -> set[str]:
        return {category for rest, weights in self._starting_with(word) if not rest for category in weights}

    def _count(self, words: list[str]) -> list[float]:
        totals = dict.fromkeys(self.categories, 0.0)
        free_from = dict.fromkeys(self.categories, 0)
        resume = 0
        for place, (entries, following) in enumerate(zip_longest(map(self._starting_with, words), words[1:])):
            for rest, weights in entries if place >= resume else ():
                # A common word starts dozens of phrases, and the next word rules out nearly all of them.
                if rest and rest[0] != following and rest[0][-1] != "*":
                    continue
                end = place + 1 + len(rest)
                if rest and (end > len(words) or not all(map(_matches, rest, words[place + 1 : end]))):
                    continue
                for category, weight in weights.items():
                    if place >= free_from[category]:
                        totals[category] += weight
                        free_from[category] = end
                if self.exclusive:
                    resume = end
                    break
        return list(totals.values())

    def _find_entries(self, word: str) -> list[tuple[list[str], Weights]]:
        """The longest phrase first, then the word itself, then its longest stem."""
        keys = [word, *(word[:end] + "*" for end in range(min(len(word), 60), 0, -1))]
        found = [entry for key in keys for entry in self._by_first_word.get(key, ())]
        return sorted(found, key=lambda entry: -len(entry[0]))


def _matches(pattern: str, word: str) -> bool:
    return word.startswith(pattern[:-1]) if pattern[-1] == "*" else word == pattern


def _pattern_of(entry: str) -> list[str]:
    pattern: list[str] = []
    for piece in entry.split():
        stem = piece.removesuffix("*")
        words = words_in(stem)
        if not words or set(stem) & set("*()<>:;=@#[]|"):
            return []
        pattern += [*words[:-1], words[-1] + piece[len(stem) :]]
    return pattern


@cache
def word_lists() -> Dictionary:
    """Harken's own, for English."""
    document = tomllib.loads(files("analysis.language").joinpath("word_lists.toml").read_text("utf-8"))
    lists = {name: [entry.replace("_", " ") for entry in text.split()] for name, text in document.items()}
    lists["negative"] += lists["anxiety"] + lists["anger"] + lists["sadness"]
    entries: dict[str, Weights] = defaultdict(dict)
    for category, own in lists.items():
        for entry in own:
            entries[entry][category] = 1.0
    return Dictionary("Harken", list(lists), entries, exclusive=False)
