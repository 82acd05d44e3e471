"""Standard errors clustered by rater and by post at once (Cameron, Gelbach and Miller), and by writer if asked."""

from itertools import combinations

import numpy as np
import pandas as pd
from statsmodels.stats.sandwich_covariance import S_crosssection

from analysis.stats.base import Floats, Integers, codes_of, renumbered
from analysis.stats.sample import NOBODY, writer_codes


class Clusters:
    def __init__(self, ratings: pd.DataFrame, texts: str = "post", by_writer: bool = False) -> None:
        self._ways = [codes_of(ratings, "rater"), codes_of(ratings, texts)]
        if by_writer and (writers := _repeated_writers(ratings)) is not None:
            self._ways.append(writers)
        self._crossed = [
            ((-1) ** (count + 1), renumbered(*ways))
            for count in range(2, len(self._ways) + 1)
            for ways in combinations(self._ways, count)
        ]

    def fewest(self, rows: np.ndarray | slice = slice(None)) -> int:
        return min(len(np.unique(codes[rows])) for codes in self._ways)

    def widening(self, rows: np.ndarray) -> float:
        """For these rows' error, if their writers are their fewest clusters.

        Every rating of a model's text is a cluster too, so the usual allowance for few clusters misses them.
        """
        counts = [len(np.unique(codes[rows])) for codes in self._ways]
        return float((counts[2] / (counts[2] - 1)) ** 0.5) if counts[2:] and 1 < counts[2] < min(counts[:2]) else 1.0

    def se(self, influence: Floats) -> float:
        """From each rating's influence on an estimate."""
        return float(self.errors(influence[:, None], np.ones((1, 1)))[0])

    def errors(self, influence: Floats, rows: Floats) -> Floats:
        """Of the weighted sums in `rows`, from each rating's influence on each estimate."""
        one_way = [_variances(codes, influence, rows) for codes in self._ways]
        total = sum(one_way) + sum(sign * _variances(codes, influence, rows) for sign, codes in self._crossed)
        # The subtraction can take the total below a one-way figure, and even below zero, by chance.
        return np.asarray(np.sqrt(np.maximum(total, np.max(one_way, axis=0))))


def _repeated_writers(ratings: pd.DataFrame) -> Integers | None:
    """A condition's only writer is no sample, and a writer of one text adds nothing to its post."""
    writers = writer_codes(ratings)
    several = pd.Series(writers).groupby(ratings["condition"].to_numpy()).transform("nunique") > 1
    written = (writers != NOBODY) & several.to_numpy()
    if ratings["response"][written].nunique() <= len(np.unique(writers[written])):
        return None
    return renumbered(np.where(written, writers, -1 - np.arange(len(writers))))


def _variances(codes: np.ndarray, influence: Floats, rows: Floats) -> Floats:
    count = int(codes.max()) + 1
    return np.asarray(((rows @ S_crosssection(influence, codes)) * rows).sum(axis=1) * count / max(count - 1, 1))
