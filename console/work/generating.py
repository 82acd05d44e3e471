from typing import Any

from django.db import transaction

from console.models import Task
from generation import naming, terminal
from generation.answers import Problem
from generation.endpoints import endpoint_named
from generation.faults import NoAnswer
from generation.planning import Wishes
from generation.recipes import recipe_for
from generation.replies import ReplyRequest, advice_on
from generation.requests import withhold_texts
from generation.runs import Run
from generation.spending import Caps
from studies import trail
from studies.errors import UserError, counted
from studies.words import word_count


def generate(task: Task) -> dict[str, Any]:
    given = task.arguments
    run = Run(task.study, Wishes(given["redo"], given["limit"]), given["choices"], Caps(*given["caps"]))
    run.start()
    task.reach("Generating")
    run.finish(tick=lambda: None, warn=task.reach)
    outcome = run.outcome()
    problems = [*run.started.warnings, *terminal.describe_failures(outcome.failures, outcome.not_sent, "request")]
    if outcome.undone:
        problems.append(f"Nothing answered for {', '.join(outcome.undone)}, so the model's name was not saved.")
    summary = f"Generated {counted(outcome.generated, 'response')} and replaced {outcome.replaced:,}. "
    summary += f"Spent: {counted(outcome.progress.calls, 'call')}, {outcome.progress.spent}.{outcome.progress.doubt}"
    trail.record(task.study, summary)
    return {"summary": summary, "problems": problems + ([] if outcome.undone else run.disturbances())}


def trial(task: Task) -> dict[str, Any]:
    """One call, shown and recorded, but not stored as a response."""
    study, given = task.study, task.arguments
    recipe = recipe_for(naming.with_choices(study, given["choices"]), given["condition"])
    post = study.posts.filter(key=given["post"]).first()
    if not recipe or not post:
        raise UserError("That post or condition is gone. Choose again.")
    naming.require_named([recipe])
    recipe.require_attributes(post)
    task.reach("Waiting for the model")
    request = ReplyRequest.about(post, recipe)
    try:
        answer = request.send(endpoint_named(recipe.settings.endpoint or ""))
    except NoAnswer as error:
        raise UserError(str(error.fault)) from error
    with transaction.atomic():
        call, present = request.record(study.locked(), "trial", answer), study.posts.filter(pk=post.pk).first()
        if is_outdated := request.is_outdated_by(present):
            withhold_texts(call)
        if present:
            call.save()
    tokens = answer.prompt_tokens + answer.completion_tokens
    trail.record(study, f"Tried the prompt of {recipe.name} on post {post.key}, for {counted(tokens, 'token')}.")
    if is_outdated:
        raise UserError("That post changed during the call, so the answer is not shown. Try again.")
    if cause := request.no_room_to_think(answer):
        raise UserError(cause)
    texts = None if answer.problem else recipe.texts_in(answer.text)
    return {
        "model": answer.model or recipe.settings.model,
        "tokens": tokens,
        "problem": "" if texts else advice_on(answer.problem or Problem.UNSPLIT, answer).removesuffix("."),
        "texts": [
            {"condition": key, "text": text, "words": word_count(text)}
            for key, text in (texts or {recipe.name: answer.raw_text}).items()
        ],
    }
