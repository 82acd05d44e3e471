"""The covariance of ratings under crossed random terms, factorised without ever being formed.

V = R + W Θ Wᵀ. The terms nested in one grouping, usually the rater, make R block-diagonal, and blocks with the same
layout are inverted once. The other terms, W, give the equations C = I + Λ Wᵀ R⁻¹ W Λ with Λ² = Θ. These are dense,
but fall apart where the design does.
"""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy import sparse
from scipy.linalg import lapack
from scipy.sparse.csgraph import connected_components

from analysis.stats.base import Floats, Integers, NotEstimable

# Unconnected batches are packed into systems of about this size, as each LAPACK call has a fixed cost.
PACKED_SIZE = 64
MOST_BYTES = 4e9


@dataclass(frozen=True, eq=False)
class Term:
    """A random term. Row i gets `weights[i]` times the effect of level `codes[i]`.

    Terms with the same pattern are equal, whatever their names, so that fits of one layout can share their set-up.
    """

    name: str
    codes: Integers
    weights: Floats
    notation: str = ""  # in an lme4 formula

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Term) and self._digest == other._digest

    def __hash__(self) -> int:
        return hash(self._digest)

    @cached_property
    def _digest(self) -> bytes:
        return hashlib.sha256(self.codes.tobytes() + self.weights.tobytes()).digest()

    @cached_property
    def levels(self) -> int:
        return int(self.codes.max()) + 1

    @cached_property
    def matrix(self) -> sparse.csr_array:
        rows = np.flatnonzero(self.weights)
        return sparse.csr_array((self.weights[rows], (rows, self.codes[rows])), shape=(len(self.codes), self.levels))

    def crossed(self, name: str, levels: Integers) -> "Term":
        codes = np.unique(self.codes * (levels.max() + 1) + levels, return_inverse=True)[1]
        return Term(f"{self.name}:{name}", codes, self.weights, f"(1|{self.name}:{name})")

    def nested_in(self, groups: Integers) -> bool:
        codes, groups = self.codes[self.weights != 0], groups[self.weights != 0]
        group_of = np.zeros(self.levels, dtype=groups.dtype)
        group_of[codes] = groups
        return bool((group_of[codes] == groups).all())


@dataclass(frozen=True)
class _Blocks:
    """The blocks of R that have one size."""

    rows: Integers  # by block and position
    layout: Integers  # of each block
    patterns: Floats  # by term; then by layout and two positions, as one axis

    @cached_property
    def repeats(self) -> Integers:
        return np.bincount(self.layout)


class _Split:
    """One way to divide the terms between R and W."""

    def __init__(self, terms: Sequence[Term], groups: Integers) -> None:
        self.groups = groups
        self.inner = [index for index, term in enumerate(terms) if term.nested_in(groups)]
        self.outer = [index for index in range(len(terms)) if index not in self.inner]
        empty = sparse.csr_array((len(groups), 0))
        self.matrix = sparse.hstack([empty, *(terms[index].matrix for index in self.outer)], format="csr")
        rows, levels = self.matrix.nonzero()
        count = self.matrix.shape[1]
        nodes = count + int(groups.max()) + 1
        links = sparse.coo_array((np.ones(len(rows)), (levels, count + groups[rows])), shape=(nodes, nodes))
        self.batch = np.unique(connected_components(links, directed=False)[1][:count], return_inverse=True)[1]
        blocks, batches = np.bincount(groups).astype(float), np.bincount(self.batch).astype(float)
        pairs = (blocks**2).sum() * (1 + len(self.outer) ** 2)
        # An indexed read costs about as much as 200 of LAPACK's operations.
        self.cost = 200 * pairs + 5 * (blocks**3).sum() + (batches**3).sum()
        self.bytes = 40 * pairs + 16 * (batches**2).sum()


class Covariance:
    """The structure of V. The terms include the residual, unless each row is to have a `noise` of its own."""

    def __init__(self, terms: Sequence[Term], rows: int, own_noise: bool = False) -> None:
        groupings = [np.arange(rows), *_groupings(terms)]
        splits = [split for groups in groupings if (split := _Split(terms, groups)).bytes < MOST_BYTES]
        if not splits:
            raise NotEstimable("The design is too large for the mixed model to fit in memory.")
        split = min(splits, key=lambda split: split.cost)
        self.rows, self.inner, self.outer = rows, split.inner, split.outer
        self.blocks = _blocks(split.groups, [terms[index] for index in split.inner], own_noise)
        outer = [terms[index] for index in self.outer]
        order = np.argsort(split.batch, kind="stable")
        self.matrix = split.matrix[:, order]
        self.transposed = self.matrix.T.tocsr()
        self.term_of_level = np.repeat(np.array(self.outer, dtype=int), [term.levels for term in outer])[order]
        self.edges = _pack(np.bincount(split.batch))
        self.largest_system = int(np.diff(self.edges).max(initial=0))
        self.gather = self._scatter(outer, np.argsort(order))
        self.scatter = self.gather.T

    def factorise(self, variances: Floats, noise: Floats | None = None) -> "Factorised":
        return Factorised(self, variances, noise)

    def _scatter(self, outer: Sequence[Term], place: Integers) -> sparse.csr_array:
        """The linear map from the entries of R⁻¹'s layouts to one triangle of each system in Wᵀ R⁻¹ W."""
        sizes = np.diff(self.edges)
        system = np.repeat(np.arange(len(sizes)), sizes)
        local = np.arange(len(place)) - self.edges[system]
        row_start = (np.cumsum(sizes**2) - sizes**2)[system] + local * sizes[system]
        offsets = np.cumsum([0, *(term.levels for term in outer)])
        levels = [place[offset + term.codes] for offset, term in zip(offsets, outer, strict=False)]
        parts = []
        for blocks in self.blocks:
            cells = blocks.rows.shape[1] ** 2
            entry = (blocks.layout[:, None] * cells + np.arange(cells)).ravel()
            shape = (len(blocks.repeats) * cells, int((sizes**2).sum()))
            part = sparse.csr_array(shape)
            sides = [(level[blocks.rows], term.weights[blocks.rows]) for level, term in zip(levels, outer, strict=True)]
            for left, left_weight in sides:
                for right, right_weight in sides:
                    weight = left_weight[:, :, None] * right_weight[:, None, :]
                    kept = np.flatnonzero((left[:, :, None] <= right[:, None, :]) & (weight != 0))
                    target = (row_start[left][:, :, None] + local[right][:, None, :]).ravel()
                    part += sparse.csr_array((weight.ravel()[kept], (entry[kept], target[kept])), shape=shape)
            parts.append(part)
        return sparse.vstack(parts, format="csr")


class Factorised:
    """V at given variances, all above zero: its log determinant, V⁻¹ to apply, and tr(V⁻¹ ∂V) for each variance."""

    def __init__(self, structure: Covariance, variances: Floats, noise: Floats | None = None) -> None:
        self._structure, self._variances = structure, variances
        self.log_determinant = 0.0
        self._inverses = [self._invert(blocks, noise) for blocks in structure.blocks]
        self._block_inverses = [
            inverse if len(inverse) in (1, len(blocks.layout)) else inverse[blocks.layout]
            for inverse, blocks in zip(self._inverses, structure.blocks, strict=True)
        ]
        self._entries = structure.scatter @ np.concatenate([inverse.ravel() for inverse in self._inverses])
        for levels, triangle, diagonal in (systems := list(self._systems(self._entries))):
            # Λ C⁻¹ Λ is the inverse of Wᵀ R⁻¹ W + Θ⁻¹, which saves scaling the matrix twice.
            own = variances[structure.term_of_level[levels]]
            diagonal += 1 / own
            if lapack.dpotrf(triangle, lower=1, overwrite_a=1, clean=0)[1]:
                raise np.linalg.LinAlgError("The equations are not positive definite.")
            self.log_determinant += float(np.log(diagonal**2 * own).sum())
        self._roots = systems

    def solve(self, columns: Floats) -> Floats:
        first = self._solve_blocks(columns)
        effects = self._structure.transposed @ first
        for levels, root, _ in self._roots:
            effects[levels] = lapack.dpotrs(root, effects[levels], lower=1)[0]
        return first - self._solve_blocks(self._structure.matrix @ effects)

    @property
    def traces(self) -> Floats:
        return self._of_inverse[0]

    @property
    def diagonal(self) -> Floats:
        """Of V⁻¹. Only where each row has its own noise."""
        diagonal = np.empty(self._structure.rows)
        for blocks, inverse in zip(self._structure.blocks, self._of_inverse[1], strict=True):
            diagonal[blocks.rows] = np.einsum("bii->bi", inverse)
        return diagonal

    @cached_property
    def _of_inverse(self) -> tuple[Floats, list[Floats]]:
        """The traces, and the blocks of V⁻¹ summed over each layout."""
        structure, entries = self._structure, self._entries.copy()
        traces = np.zeros(len(self._variances))
        for levels, triangle, diagonal in self._systems(entries):
            terms = structure.term_of_level[levels]
            lapack.dpotri(triangle, lower=1, overwrite_c=1)
            traces += np.bincount(terms, (1 - diagonal / self._variances[terms]) / self._variances[terms], len(traces))
            diagonal /= 2
        gathered, start, summed = structure.gather @ entries, 0, []
        for blocks, inverse in zip(structure.blocks, self._inverses, strict=True):
            part = gathered[start : (start := start + inverse.size)].reshape(inverse.shape)
            # Twice, since only one triangle is stored.
            summed.append(blocks.repeats[:, None, None] * inverse - 2 * inverse @ part @ inverse)
            traces[structure.inner] += blocks.patterns @ summed[-1].ravel()
        return traces, summed

    def _solve_blocks(self, columns: Floats) -> Floats:
        solved = np.empty(columns.shape)
        for blocks, inverses in zip(self._structure.blocks, self._block_inverses, strict=True):
            solved[blocks.rows] = inverses @ columns.take(blocks.rows, axis=0)
        return solved

    def _invert(self, blocks: _Blocks, noise: Floats | None) -> Floats:
        size = blocks.rows.shape[1]
        layouts = (self._variances[self._structure.inner] @ blocks.patterns).reshape(-1, size, size)
        if noise is not None:
            np.einsum("bii->bi", layouts)[:] += noise[blocks.rows]
        self.log_determinant += float(blocks.repeats @ np.linalg.slogdet(layouts)[1])
        return np.linalg.inv(layouts)

    def _systems(self, entries: Floats) -> Iterator[tuple[slice, Floats, Floats]]:
        """For each system: its levels, and views of its matrix and of its diagonal."""
        start = 0
        for low, high in pairwise(self._structure.edges.tolist()):
            size = high - low
            flat = entries[start : (start := start + size**2)]
            yield slice(low, high), flat.reshape(size, size).T, flat[:: size + 1]


def _groupings(terms: Sequence[Term]) -> Iterator[Integers]:
    """The ways to cut the rows into blocks: by a term that covers them all, or by two that share them out."""
    partial = [term for term in terms if not term.weights.all()]
    yield from (term.codes for term in terms if (term.weights == 1).all())
    for first, second in pairwise(partial):
        if (first.weights + second.weights == 1).all():
            yield np.where(first.weights, first.codes, first.levels + second.codes)


def _blocks(groups: Integers, terms: Sequence[Term], all_differ: bool) -> list[_Blocks]:
    order = np.lexsort([*(term.codes for term in reversed(terms)), groups])
    size_of_row = np.bincount(groups)[groups[order]]
    found = []
    for size in np.unique(size_of_row):
        rows = order[size_of_row == size].reshape(-1, size)
        examples, layout = (np.arange(len(rows)),) * 2 if all_differ else _layouts(rows, terms)
        shown = rows[examples]
        patterns = [
            _same(term.codes[shown]) * term.weights[shown][:, :, None] * term.weights[shown][:, None, :]
            for term in terms
        ]
        found.append(_Blocks(rows, layout, np.reshape(patterns, (len(terms), shown.size * size))))
    return found


def _layouts(rows: Integers, terms: Sequence[Term]) -> tuple[Integers, Integers]:
    """A block of each layout, and each block's layout. Layouts are numbered in the order of their first blocks."""
    # A block's layout is, for each term and row, the weight and the first row with the same level.
    keys = np.hstack([mark for term in terms for mark in (_same(term.codes[rows]).argmax(axis=2), term.weights[rows])])
    as_bytes = keys.view(np.dtype((np.void, keys.itemsize * keys.shape[1]))).ravel()
    _, examples, layout = np.unique(as_bytes, return_index=True, return_inverse=True)
    return np.sort(examples), examples.argsort().argsort()[layout]


def _same(codes: Integers) -> Integers:
    return np.asarray(codes[:, :, None] == codes[:, None, :])


def _pack(sizes: Integers) -> Integers:
    edges, end = [0], 0
    for size in sizes:
        if end > edges[-1] and end + size - edges[-1] > PACKED_SIZE:
            edges.append(end)
        end += size
    return np.array([*edges, end] if end else edges)
