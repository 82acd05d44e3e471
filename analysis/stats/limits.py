"""What a model's result can't be generalised over, and where it departs from what was asked for."""

from collections.abc import Iterator

import pandas as pd

from analysis.stats.design import ENOUGH_TO_GENERALISE, POOLED, ModelName
from analysis.stats.model import Caveat, ConditionModel, ModelSummary
from analysis.stats.odds import MOST_POINTS
from analysis.stats.sample import having, written_by_people


def limits_of(ratings: pd.DataFrame, summary: ModelSummary) -> list[Caveat]:
    found = []
    if summary.posts_fixed:
        scope = "texts" if summary.left_out.get("response") == "the fixed effects" else "prompts"
        message = (
            f"There are too few posts ({ratings['post'].nunique()}) to treat them as a sample, so post is a fixed "
            f"effect. The result holds for these {scope} only."
        )
        if ratings["post"].nunique() == 1:
            message = f"There is one post, so the result holds for {'these texts' if scope == 'texts' else 'it'} only."
        found.append(Caveat("few_posts", message))
    for role, rows in (("writer", written_by_people(ratings)), ("rater", ratings)):
        counts = rows.groupby("condition")[role].nunique()
        if len(few := counts[counts < ENOUGH_TO_GENERALISE]):
            which = ", ".join(f"{key} has {count}" for key, count in few.items())
            message = (
                f"There are under {ENOUGH_TO_GENERALISE} {role}s ({which}). The result holds for these {role}s only."
            )
            found.append(Caveat(f"few_{role}s", message))
    return found


def departures(ratings: pd.DataFrame, main: ConditionModel, asked: ModelName) -> Iterator[Caveat]:
    if main.summary.name != asked:
        message = (
            f"The ordinal model needs a scale of at most {MOST_POINTS} whole points, so the linear model was used."
        )
        yield Caveat("not_ordinal", message)
    if lost := len(ratings) - len(main.fits.sample.values):
        message = (
            f"The models leave out {lost:,} of the {len(ratings):,} ratings, which lack a value of "
            f"{' or '.join(main.covariates)}."
        )
        yield Caveat("missing_covariate", message)
    if not main.summary.posts_fixed:
        if few := [f"{a} and {b}" for (a, b), each in main.fits.pairs.fits.items() if each.posts_fixed]:
            message = (
                f"Some pairs have too few posts to treat them as a sample ({'; '.join(few)}). "
                "Their results hold for those posts only."
            )
            yield Caveat("few_posts", message)
        counts = having(ratings, main.covariates).groupby("condition")["post"].nunique()
        if main.summary.name not in POOLED and len(few_own := counts[counts < ENOUGH_TO_GENERALISE]):
            message = (
                f"With under {ENOUGH_TO_GENERALISE} posts, the interval of a condition's own mean holds for those "
                f"posts only ({', '.join(map(str, few_own.index))})."
            )
            yield Caveat("few_posts", message)
