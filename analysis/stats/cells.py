"""Means or slopes within each condition, whose errors assume no variance to equal another."""

from collections.abc import Mapping, Sequence

import numpy as np

from analysis.stats.base import Floats, Integers, NotEstimable, renumbered
from analysis.stats.covariance import Term
from analysis.stats.design import Design, post_effects, varying
from analysis.stats.reml import blas_threads_for
from analysis.stats.sample import Sample
from analysis.stats.sandwich import Column, Sandwich, text_unit
from analysis.stats.terms import term_set


def cell_means(sample: Sample, design: Design, variances: Mapping[str, float], cells: Integers) -> Sandwich:
    """`cells` splits each condition's rows. They are numbered from 0, condition by condition."""
    texts, columns = text_unit(sample, design.posts_fixed), []
    for key in sample.conditions:
        rows = sample.rows_of(key)
        numbers, own = np.unique(cells[rows], return_inverse=True)
        fixed = np.eye(len(numbers))[own]
        columns += _columns(sample, design, variances, rows, fixed, own, list(enumerate(numbers)))
    return Sandwich(sample, cells, columns, texts)


def condition_slopes(sample: Sample, design: Design, variances: Mapping[str, float], score: Floats) -> Sandwich:
    texts, columns = text_unit(sample, design.posts_fixed), []
    for number, key in enumerate(sample.conditions):
        rows = sample.rows_of(key)
        fixed = np.column_stack([np.ones(len(rows)), score[rows]])
        columns += _columns(sample, design, variances, rows, fixed, np.zeros(len(rows), int), [(1, number)])
    return Sandwich(sample, sample.units["condition"], columns, texts)


def _columns(
    sample: Sample,
    design: Design,
    variances: Mapping[str, float],
    rows: Integers,
    fixed: Floats,
    cells: Integers,
    wanted: Sequence[tuple[int, int]],
) -> list[Column]:
    """Generalised least squares on one condition's rows. `wanted` holds coefficients, each with its cell.

    Every condition is weighted by the same `variances`, so that a post's or a rater's level cancels between two. They
    only decide how precise the estimates are: the errors come from the residuals.
    """
    effects: Floats = np.zeros((len(rows), 0))
    if text_unit(sample, design.posts_fixed) == "response":
        effects = post_effects(cells, renumbered(sample.units["post"][rows]))
    covariates = varying({name: column[rows] for name, column in sample.covariates.items()}, effects)
    fixed = np.column_stack([fixed, effects, *covariates.values()])
    if np.linalg.matrix_rank(fixed) < fixed.shape[1]:
        raise NotEstimable("Within a condition, it does not vary or can't be told from the posts or a covariate.")
    sizes = _within(design, variances, rows)
    covariance = term_set(tuple(sizes)).covariance
    with blas_threads_for(covariance.largest_system):
        weighted = covariance.factorise(np.array(list(sizes.values()))).solve(fixed)
    weights = weighted @ np.linalg.inv(fixed.T @ weighted)
    coefficients = sample.values[rows] @ weights
    residuals = sample.values[rows] - fixed @ coefficients
    return [
        Column(float(coefficients[index]), cell, rows, weights[:, index], weights[:, index] * residuals)
        for index, cell in wanted
    ]


def _within(design: Design, variances: Mapping[str, float], rows: Integers) -> dict[Term, float]:
    """The terms on one condition's rows, where many of them coincide, with their summed variances."""
    sizes = {Term("residual", np.arange(len(rows)), np.ones(len(rows))): variances.get("residual", 1.0)}
    for term in design.terms:
        if variances.get(term.name) and term.weights[rows].any():
            own = Term(term.name, renumbered(term.codes[rows]), term.weights[rows])
            sizes[own] = sizes.get(own, 0) + variances[term.name]
    return sizes
