"""How large a study must be, and what that costs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from analysis import observed, plan
from analysis.frames import StudyData, load
from analysis.stats.base import NotEstimable
from analysis.stats.design import ENOUGH_TO_GENERALISE
from analysis.stats.model import ModelSummary, fit_conditions
from analysis.stats.power import LEE_VARIANCES, MOST_PARTICIPANTS, Kind, Prospect
from analysis.stats.sample import written_by_people
from analysis.wording import series
from studies.errors import UserError
from studies.models import Study
from studies.spec.design import DEFAULT_POSTS_PER_PARTICIPANT

POSTS = (15, 30, 60, 120, 240)
PARTICIPANTS = (25, 50, 100, 200, 400, 800)

# Only for a first guess at the reward.
HOURLY_PAY = 9.0  # Prolific's recommended rate, in pounds
SECONDS_A_RESPONSE = 30
MINUTES_BESIDES = 2

SMALL_PILOT = 20  # raters or posts

_LEE_SPAN = 4
_LEE = "assumed, from empathy on five points in Study 2 of Lee et al. 2024"


@dataclass(frozen=True)
class Basis:
    prospect: Prospect
    source: str  # of the variances
    unit: str = "posts"
    posts: int = 0  # that the study has
    participants: int = 0  # that it plans
    minutes: float | None = None
    notes: tuple[str, ...] = ()

    def usual_reward(self) -> float:
        prospect = self.prospect
        responses = prospect.posts_each * (prospect.conditions if prospect.kind == "within" else 1)
        minutes = self.minutes or MINUTES_BESIDES + responses * prospect.responses_per_cell * SECONDS_A_RESPONSE / 60
        return math.ceil(round(minutes / 60 * HOURLY_PAY * 100, 6)) / 100


@dataclass(frozen=True)
class Option:
    """With this many posts: the fewest participants that reach the target, if any number can."""

    posts: int
    participants: int | None
    power: float | None
    cost: float | None
    ceiling: float


def basis_of(study: Study | None, question: str | None, difference: float) -> Basis:
    """The study's design, with its own variances if it has ratings."""
    if study is None:
        _check_difference(difference, _LEE_SPAN, "Lee's scale")
        return Basis(Prospect(LEE_VARIANCES, difference), _LEE)
    spec, workload = study.spec, study.spec.first_wave.workload
    scales = {each.key: each for each in plan.scale_questions(spec)}
    if (asked := scales.get(question or next(iter(scales), ""))) is None:
        raise UserError(f"--question: choose a scale question of {study.slug}. It has: {', '.join(scales) or 'none'}.")
    span = len(asked.options) - 1
    _check_difference(difference, span, f"the scale of {asked.key}")
    stretched = {name: variance * (span / _LEE_SPAN) ** 2 for name, variance in LEE_VARIANCES.items()}
    data = load(study)
    ratings = data.ratings[data.ratings["question"] == asked.key]
    conditions = plan.conditions_asked(spec, asked)
    blocks = spec.design.blocks
    each = round(sum(blocks) / len(blocks)) if isinstance(blocks, list) else workload.posts_per_participant
    prospect = Prospect(
        stretched, difference, spec.design.kind, max(len(conditions), 2), each or DEFAULT_POSTS_PER_PARTICIPANT
    )
    posts = study.posts.all()[: spec.design.sample_posts].count()
    basis = Basis(prospect, _LEE, "posts", posts, workload.participants or 0, spec.design.minutes)
    if len(ratings):
        basis = _with_own_variances(basis, data, asked.key)
        if observed.rated_elsewhere(data):
            basis = _as_imported(basis, ratings, workload.responses_per_participant)
    elif span != _LEE_SPAN:
        basis = replace(basis, source=f"{_LEE}, stretched to {span + 1} points")
    if not basis.prospect.shared_posts:
        return basis
    cells = data.responses.groupby(["post", "condition"]).size()
    if workload.responses_per_participant:
        return _by_texts(basis, workload.responses_per_participant, round(cells.sum() / prospect.conditions))
    return replace(basis, prospect=replace(basis.prospect, responses_per_cell=float(cells.mean()) if len(cells) else 1))


def _check_difference(difference: float, span: int, scale: str) -> None:
    if difference > span:
        raise UserError(
            f"--difference {difference:g}: the ends of {scale} are only {span} apart. "
            "Give the difference in scale points, such as 0.3."
        )


def _as_imported(basis: Basis, ratings: pd.DataFrame, responses_each: int | None) -> Basis:
    """The study file's design was never run, so the ratings tell what it was."""
    kind = observed.kind_of(ratings) or basis.prospect.kind
    each = round(ratings.groupby("rater")["post"].nunique().median())
    note = "The design is read from the imported ratings, not from the study file: see --design and --posts-each."
    basis = replace(basis, prospect=replace(basis.prospect, kind=kind, posts_each=each), notes=(note, *basis.notes))
    if responses_each or ratings.groupby("post")["condition"].nunique().max() > 1:
        return basis
    # No post serves two conditions, so the posts' own variance does not cancel from a difference.
    variances = dict(basis.prospect.variances)
    variances["response"] = variances.get("response", 0) + variances.pop("post", 0)
    basis = replace(basis, prospect=replace(basis.prospect, variances=variances))
    texts = ratings.groupby("rater")["response"].nunique().median()
    return _by_texts(basis, round(texts), round(ratings["response"].nunique() / ratings["condition"].nunique()))


def _with_own_variances(basis: Basis, data: StudyData, question: str) -> Basis:
    ratings = data.ratings[data.ratings["question"] == question]
    advice = "Leave out the slug to use Lee's variances."
    try:
        model = fit_conditions(ratings).summary
    except NotEstimable as reason:
        raise UserError(f"{data.study.slug} gives no variances for {question}. {reason} {advice}") from reason
    if len(model.means) < 2 or (model.posts_fixed and "response" not in model.variances):
        raise UserError(f"{data.study.slug} has too few conditions or posts to show how an effect varies. {advice}")
    raters, texts = ratings["rater"].nunique(), ratings["response" if model.posts_fixed else "post"].nunique()
    notes = []
    if min(raters, texts) < SMALL_PILOT:
        notes.append("So few raters or posts give only rough variances. Compare with Lee's, by leaving out the slug.")
    variances = _separated(model)
    if guessed := [name for name in variances if name not in model.variances]:
        notes.append(f"This design could not measure {series(guessed)} apart, so Lee's proportions are assumed.")
    if raters == 1:
        variances |= {name: basis.prospect.variances[name] for name in ("rater", "rater:condition")}
        notes.append("One rater can't show how raters differ, so Lee's variances of raters are assumed.")
    writers = written_by_people(ratings)["writer"].nunique() if "writer" in model.variances else 0
    prospect = replace(basis.prospect, variances=variances, writers=writers)
    mark = "SIMULATED " if data.study.simulated else ""
    source = f"{len(ratings):,} {mark}ratings of {question} in {data.study.slug}"
    return replace(basis, prospect=prospect, source=source, notes=tuple(notes))


def _separated(model: ModelSummary) -> dict[str, float]:
    """Terms that the pilot merged are split as in Lee's study, since a design of another size may depend on each."""
    variances = dict(model.variances)
    for host in (name for name in model.variances if name in LEE_VARIANCES):
        merged = [host, *(name for name, other in model.left_out.items() if other == host and name in LEE_VARIANCES)]
        total = sum(LEE_VARIANCES[name] for name in merged)
        variances |= {name: model.variances[host] * LEE_VARIANCES[name] / total for name in merged}
    return variances


def _by_texts(basis: Basis, each: int, texts: int) -> Basis:
    """Where single responses are dealt, they play the part of posts, and no two conditions share one."""
    variances = dict(basis.prospect.variances)
    variances["post:condition"] = variances.pop("response", 0) + variances.get("post:condition", 0)
    kind: Kind = "between" if basis.prospect.kind == "between" else "rotated"
    prospect = replace(basis.prospect, variances=variances, kind=kind, posts_each=each, shared_posts=False)
    return replace(basis, prospect=prospect, unit="texts a condition", posts=texts)


def grid_sizes(given: Sequence[int] | None, usual: Sequence[int], own: int) -> list[int]:
    return sorted(set(given or [*usual, *([own] if own >= ENOUGH_TO_GENERALISE else [])]))


def option_for(prospect: Prospect, posts: int, target: float, price: float) -> Option:
    ceiling = prospect.ceiling(posts)
    if prospect.fewest_possible(posts) > MOST_PARTICIPANTS or not (
        needed := prospect.participants_needed(posts, target)
    ):
        return Option(posts, None, None, None, ceiling)
    return Option(posts, needed, prospect.power(posts, needed), round(needed * price, 2), ceiling)
