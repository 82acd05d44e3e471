"""Simulated ratings with known variances. RandomState's stream never changes, so fixtures made from it stay valid."""

from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.stats.base import prepared
from analysis.stats.fitting import fit_one
from analysis.stats.hypotheses import estimate
from analysis.stats.power import LEE_VARIANCES as STUDY_2
from analysis.stats.sample import sampled

# Empathy in Lee et al. 2024, by lmerTest.
STUDY_1 = {
    "post": 0.0301,
    "rater": 0.2941,
    "post:rater": 0.0736,
    "post:condition": 0.0968,
    "rater:condition": 0.1430,
    "residual": 0.5999,
}
COLUMNS = ["rater", "post", "condition"]


def layout(posts, raters, each, conditions=3, kind="within", seed=0):
    """Who rates what. As in a live study, each rater takes the posts that have been dealt least."""
    rng = np.random.RandomState(seed)
    keys = [f"c{number}" for number in range(conditions)]
    loads = np.zeros((conditions, posts))
    rows = []
    for rater in range(raters):
        arm = rater % conditions if kind == "between" else 0
        if kind == "rotated":
            taken = np.zeros(posts)
            for turn in range(rater, rater + each):
                post = np.argmin(loads[turn % conditions] + taken + rng.random_sample(posts) / 2)
                loads[turn % conditions, post] += 1
                taken[post] = np.inf
                rows.append((rater, post, keys[turn % conditions]))
            continue
        dealt = np.argsort(loads[arm] + rng.random_sample(posts) / 2)[:each]
        loads[arm, dealt] += 1
        rows += [(rater, post, key) for post in dealt for key in ([keys[arm]] if kind == "between" else keys)]
    return pd.DataFrame(rows, columns=COLUMNS)


def study_1_layout():
    """15 posts in blocks of 7 and 8, six conditions, 193 raters."""
    blocks = [range(7) if rater < 96 else range(7, 15) for rater in range(193)]
    rows = [(rater, post, f"c{n}") for rater, block in enumerate(blocks) for post in block for n in range(6)]
    return pd.DataFrame(rows, columns=COLUMNS)


def texts_layout(cells, texts, raters, seed=0):
    """Many texts for each (post, condition), with three raters a text."""
    rng = np.random.RandomState(seed)
    rows = [
        (rater, post, condition, f"{post}:{condition}:{text}")
        for post, condition in cells
        for text in range(texts)
        for rater in rng.choice(raters, 3, replace=False)
    ]
    return pd.DataFrame(rows, columns=[*COLUMNS, "response"])


def sampler(rows, variances, effects=None):
    """A function from a RandomState to one set of values for these rows."""
    groups = {
        name: np.arange(len(rows)) if name == "residual" else rows.groupby(name.split(":")).ngroup().to_numpy()
        for name in variances
    }
    means = 3 + rows["condition"].map(lambda key: (effects or {}).get(key, 0)).to_numpy(float)

    def draw(rng):
        values = means.copy()
        for name, codes in groups.items():
            known = ~np.isnan(codes)  # a model's text has no writer
            values[known] += rng.normal(0, variances[name] ** 0.5, int(np.nanmax(codes)) + 1)[codes[known].astype(int)]
        return values

    return draw


def rated(rows, variances=STUDY_2, effects=None, seed=0):
    """The rows with answers on a scale of 1 to 5."""
    values = sampler(rows, variances, effects)(np.random.RandomState(seed))
    return rows.assign(value=np.clip(np.round(values), 1, 5)).reset_index(drop=True)


def simulated_power(prospect, posts, participants, runs):
    rows = layout(posts, participants, prospect.posts_each, prospect.conditions, prospect.kind)
    rows = rows[rows.condition.isin(["c0", "c1"])]
    draw, rng = sampler(rows, prospect.variances, {"c0": prospect.difference}), np.random.RandomState(1)
    sample = sampled(prepared(rows.assign(value=np.arange(len(rows)))), ["c0", "c1"])[0]
    order = sample.values.astype(int)
    fits = (fit_one(replace(sample, values=draw(rng)[order]), "pairs").fit for _ in range(runs))
    return np.mean([estimate(fit, np.array([1, -1])).p < 0.05 for fit in fits])
