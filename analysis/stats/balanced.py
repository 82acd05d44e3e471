"""A short cut for designs in which whoever rates a post rates it under every condition.

The ratings then split into their mean over conditions and their deviations from that mean. The two parts are
independent, and each is a model of posts and raters alone. So the dense equations have one row for each post, however
many conditions there are.
"""

from collections.abc import Sequence

import numpy as np

from analysis.stats.base import Floats, Integers, renumbered
from analysis.stats.covariance import Covariance, Term


class Balanced:
    """Stands in for `Covariance`. The rows come condition by condition, in the same order within each."""

    def __init__(self, conditions: int, within_one: Sequence[Term], is_shared: Sequence[bool]) -> None:
        distinct = list(dict.fromkeys(within_one))
        self.conditions, self.rows = conditions, len(within_one[0].codes)
        self.one = Covariance(distinct, self.rows)
        self.largest_system = self.one.largest_system
        belongs = np.array([[each == term for term in within_one] for each in distinct])
        # What each variance adds to those of the mean, and to those of the deviations.
        self.loads = belongs * np.where(is_shared, conditions, 1), belongs * np.where(is_shared, 0, 1)

    @classmethod
    def of(cls, terms: Sequence[Term], conditions: int) -> "Balanced | None":
        """None unless each term is the same under every condition, or has levels of its own in the same pattern."""
        within_one, is_shared = [], []
        for term in terms:
            if conditions < 2 or len(term.codes) % conditions or (term.weights != 1).any():
                return None
            codes = term.codes.reshape(conditions, -1)
            first = renumbered(codes[0])
            shared = bool((codes == codes[0]).all())
            if not (shared or _repeats(codes, first)):
                return None
            within_one.append(Term(term.name, first, np.ones(len(first))))
            is_shared.append(shared)
        return cls(conditions, within_one, is_shared)

    def factorise(self, variances: Floats) -> "BalancedFactors":
        return BalancedFactors(self, variances)


class BalancedFactors:
    def __init__(self, structure: Balanced, variances: Floats) -> None:
        self._structure = structure
        # A grouping with no term of its own under each condition adds nothing to the deviations.
        self._mean, self._deviations = (
            structure.one.factorise(np.maximum(loads @ variances, 1e-12)) for loads in structure.loads
        )
        others = structure.conditions - 1
        self.log_determinant = self._mean.log_determinant + others * self._deviations.log_determinant
        self.traces = self._mean.traces @ structure.loads[0] + others * self._deviations.traces @ structure.loads[1]

    def solve(self, columns: Floats) -> Floats:
        conditions, rows = self._structure.conditions, self._structure.rows
        stacked = columns.reshape(conditions, rows, -1)
        mean = stacked.mean(axis=0)
        # The deviations sum to zero, so the last follows from the others.
        solved = self._deviations.solve((stacked[:-1] - mean).transpose(1, 0, 2).reshape(rows, -1))
        solved = solved.reshape(rows, conditions - 1, -1).transpose(1, 0, 2)
        deviations = np.concatenate([solved, -solved.sum(axis=0, keepdims=True)])
        return np.asarray((deviations + self._mean.solve(mean)).reshape(columns.shape))


def _repeats(codes: Integers, first: Integers) -> bool:
    """Whether each row of `codes` has levels of its own, in the pattern of `first`."""
    examples = np.empty(first.max() + 1, dtype=int)
    examples[first] = np.arange(len(first))
    levels = codes[:, examples]
    return bool((levels[:, first] == codes).all() and np.bincount(levels.ravel()).max() == 1)
