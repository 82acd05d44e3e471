"""The alternative annotator test (Calderon, Reichart and Dror 2025): may a judge stand in for a rater?"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.weightstats import DescrStatsW

from analysis.stats.base import ALPHA, Floats, NotEstimable

FEWEST_ITEMS = 30
ADVISED_RATERS = 3
EXPERTS, SKILLED, CROWD = 0.2, 0.15, 0.1  # the authors' allowances for the judge's being cheap


@dataclass(frozen=True)
class AlternativeAnnotator:
    epsilon: float
    passed: bool
    winning_rate: float  # the share of tested raters whom the judge beats
    advantage: float  # the chance that it is at least as close to the others as a rater is
    raters: int
    skipped: int  # raters with too few responses
    p: dict[str, float]  # by rater, before correction


def default_epsilon(cohort: str) -> float:
    name = cohort.casefold().removesuffix("s")
    return EXPERTS if name == "expert" else SKILLED if name in ("skilled", "trained") else CROWD


def alternative_annotator(
    ratings: pd.DataFrame, scores: pd.Series, epsilon: float, is_scale: bool = True
) -> AlternativeAnnotator:
    """`ratings` has the columns rater, response and value. `scores` is indexed by response."""
    rows = ratings.assign(judge=ratings["response"].map(scores)).dropna(subset="judge")
    rows = rows[rows.groupby("response")["value"].transform("size") > 1]
    if rows.empty:
        raise NotEstimable("No response that the judge scored has two raters, so nobody can be left out.")
    lead = _judges_lead(rows) if is_scale else _judges_lead_in_matches(rows)
    by_rater = (-np.sign(lead.round(9))).groupby(rows["rater"])  # the rater's win minus the judge's
    sizes = by_rater.size()
    if not (enough := sizes >= FEWEST_ITEMS).any():
        raise NotEstimable(
            f"A rater needs {FEWEST_ITEMS} responses that the judge and another rater also rated, "
            f"and the most that anyone has is {sizes.max()}."
        )
    p = {str(rater): _p(own.to_numpy(), epsilon) for rater, own in by_rater if len(own) >= FEWEST_ITEMS}
    # Benjamini and Yekutieli's correction, as the raters share responses.
    wins = multipletests(list(p.values()), ALPHA, "fdr_by")[0].sum()
    return AlternativeAnnotator(
        epsilon=epsilon,
        passed=bool(wins / len(p) >= 0.5),
        winning_rate=float(wins / len(p)),
        advantage=float((lead.round(9) >= 0).groupby(rows["rater"]).mean()[enough].mean()),
        raters=len(p),
        skipped=int(ratings["rater"].nunique() - len(p)),
        p=p,
    )


def _p(wins: Floats, epsilon: float) -> float:
    """Of the t-test that the rater's mean advantage is under epsilon."""
    return float(DescrStatsW(wins).ttest_mean(epsilon, "smaller")[1] if np.ptp(wins) else wins[0] >= epsilon)


def _judges_lead(rows: pd.DataFrame) -> pd.Series:
    """Of two answers, the one nearer the others' mean also has the smaller root mean squared distance from them."""
    by_response = rows.groupby("response")["value"]
    others = (by_response.transform("sum") - rows["value"]) / (by_response.transform("size") - 1)
    return (rows["value"] - others).abs() - (rows["judge"] - others).abs()


def _judges_lead_in_matches(rows: pd.DataFrame) -> pd.Series:
    agrees = rows["value"] == rows["judge"]
    with_judge = agrees.groupby(rows["response"]).transform("sum") - agrees
    return (with_judge - (rows.groupby(["response", "value"])["value"].transform("size") - 1)).astype(float)
