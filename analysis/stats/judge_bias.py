"""Where a judge departs from people: the crossed model, fitted to its score minus each person's rating."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.stats.base import NotEstimable
from analysis.stats.hypotheses import Estimate
from analysis.stats.model import ConditionModel, fit_conditions

# With fewer, the spread between responses is often estimated as nil, and the intervals are far too narrow.
FEWEST_RESPONSES = 5


@dataclass(frozen=True)
class JudgeBias:
    conditions: dict[str, Estimate]  # judge minus people
    against_others: dict[str, Estimate]  # that, minus its mean over the other conditions
    own_conditions: list[str]
    own: Estimate | None  # in its own model's conditions, minus in the others
    own_at_equal_length: Estimate | None  # a liking for long texts is not one for its own
    length: Estimate | None  # for 100 words more, within a condition


def judge_bias(
    ratings: pd.DataFrame, scores: pd.Series, conditions: Sequence[str] = (), own: Collection[str] = ()
) -> JudgeBias:
    """`ratings` is as for `fit_conditions`, with `response` and `words`. `scores` is indexed by response."""
    gaps = ratings.assign(value=ratings["response"].map(scores) - ratings["value"], length=ratings["words"] / 100)
    gaps = gaps.dropna(subset="value")
    if gaps.empty:
        raise NotEstimable("No response has both a score and a rating.")
    gaps = gaps[gaps.groupby("condition")["response"].transform("nunique") >= FEWEST_RESPONSES]
    if gaps.empty:
        raise NotEstimable(f"A condition needs {FEWEST_RESPONSES} responses with both a score and a rating.")
    if gaps["rater"].nunique() == gaps["condition"].nunique() == len(gaps[["rater", "condition"]].drop_duplicates()):
        raise NotEstimable("Each condition has a single rater, so the bias may be the rater's own.")
    model = fit_conditions(gaps, conditions=conditions)
    keys = model.fits.sample.conditions
    adjusted = None
    if gaps.groupby("condition")["words"].nunique().max() > 2:
        with suppress(NotEstimable):
            adjusted = fit_conditions(gaps, conditions=conditions, covariates=["length"])
    mine = [key for key in keys if key in own]
    return JudgeBias(
        conditions=model.summary.means,
        against_others={key: lead for key in keys if (lead := _lead_of([key], model))},
        own_conditions=mine,
        own=_lead_of(mine, model),
        own_at_equal_length=_lead_of(mine, adjusted) if adjusted else None,
        length=adjusted.summary.slopes.get("length") if adjusted else None,
    )


def _lead_of(keys: Collection[str], model: ConditionModel) -> Estimate | None:
    """The mean of these conditions minus that of the others."""
    inside = np.isin(model.fits.sample.conditions, list(keys))
    if inside.any() and not inside.all():
        with suppress(NotEstimable):
            return model.fits.means.estimate(inside / inside.sum() - ~inside / (~inside).sum())
    return None
