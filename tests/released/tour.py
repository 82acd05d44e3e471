"""A program that uses the commands and public routes on a released store. A release's code and today's both run it."""

import io
import json
import re
from pathlib import Path

from django.core.management import call_command
from django.test import Client

from ratings.models import Participant
from tests.fakes.llm import completion, text_for
from tests.fakes.prolific import webhook
from tests.support.visitor import Visitor

# Keys that are the store's own names and numbers, and tables whose keys say what went wrong in one run.
_OWN_NAME = re.compile(r"validating|practical|breezy|empathy|appropriateness|work|family|friendship|health|\d.*")
_OPEN_TABLES = {"left_out", "unavailable", "failures", "not_sent", "left", "excluded"}


def run(*arguments):
    """The exit code and the JSON of a command."""
    output, code = io.StringIO(), 0
    try:
        call_command(*map(str, arguments), "--json", stdout=output, stderr=io.StringIO())
    except SystemExit as stop:
        code = stop.code
    return code, json.loads(output.getvalue())


def succeed(*arguments):
    code, document = run(*arguments)
    assert code == 0, (arguments, document)
    return document


def key_paths(value, path="", exact=False):
    """Unless `exact`, one * stands for all of the store's own names."""
    if path:
        yield path
    if isinstance(value, list):
        for each in value:
            yield from key_paths(each, f"{path}[]", exact)
    elif isinstance(value, dict) and path.rpartition(".")[2] not in _OPEN_TABLES:
        for key, each in value.items():
            yield from key_paths(each, f"{path}.{'*' if not exact and _OWN_NAME.fullmatch(key) else key}", exact)


def answer(request):
    """The stand-in's models are named for their jobs."""
    prompt = request["messages"][-1]["content"]
    if request["model"] == "judge":
        return completion(str(1 + len(prompt) % 3))
    return completion("work" if request["model"] == "probe" else text_for(prompt))


def json_keys(release, llm, prolific):
    """It writes into the current folder, and changes the store."""
    facts, llm.respond = set(), answer
    release.fill(prolific)

    def note(label, *arguments):
        words = label.split()
        verb = [word for word in words if not word.startswith(("-", "("))]
        code, document = run(*verb, *arguments, *(word for word in words if word.startswith("-")))
        assert ("error" in document) == ("(mistake)" in label), (label, document)
        facts.add(f"{label}: exits {code}")
        facts.update(f"{label}: {path}" for path in key_paths(document))
        return document

    _reading(note)
    _drafting(note)
    _paying(note, release, prolific)
    _ending(note)
    return facts


def _reading(note):
    note("study list")
    note("study status", "support")
    note("study status (mistake)", "nowhere")
    note("study show", "support")
    note("phrases")
    note("doctor")
    note("admin")
    note("invite", "support", "expert-9", "--wave", "experts")
    note("review --all", "support")
    note("language --split", "support")
    note("power", "support", "--difference", 1.5, "--posts", 60, "--participants", 100)
    note("judge --dry-run", "support", "--model", "judge", "--name", "another")
    note("judge", "support", "--name", "judge")
    note("probe --dry-run", "support", "--model", "probe", "--name", "another", "--attribute", "domain")
    note("probe", "support", "--name", "probe")
    note("export", "earlier", "--out", "earlier")
    note("import_bundle", "earlier", "--slug", "copy")


def _drafting(note):
    note("generate --cancel", "queued")
    note("judge (removing) --yes", "queued", "--remove", "judge")
    note("probe (removing) --yes", "queued", "--remove", "probe")
    note("study delete --yes", "queued")
    note("study create (preset)", "--preset", "lee2024-study2", "--slug", "preset")
    Path("new.toml").write_text(_NEW_STUDY)
    Path("posts.csv").write_text(_NEW_POSTS)
    Path("ratings.csv").write_text("rater,post,condition,question,value\nr,1,own,empathy,3\nr,2,own,empathy,4\n")
    note("study create", "new.toml")
    note("study update", "new.toml")
    note("simulate", "new", "--participants", 12, "--dropout", 0)  # on made-up posts, enough for any model
    note("import_posts", "new", "posts.csv")
    note("privacy", "new")
    note("generate --dry-run", "new")
    note("generate", "new")
    note("responses choose", "new", "1:bot:1", 1)
    for post in (2, 4, 5):
        succeed("responses", "choose", "new", f"{post}:bot:1", 2)
    note("responses edit", "new", "1:bot:1", "--text", "As an AI, I am sorry.")
    note("responses list", "new")
    note("responses show", "new", "1:bot:1")
    note("responses check", "new")
    note("responses accept", "new", "ai_disclosure")
    note("import_ratings", "new", "ratings.csv")
    note("study open", "new")
    Path("new.toml").write_text(_NEW_STUDY.replace("A new study", "Another title"))
    note("study amend", "new.toml", "--reason", "A better title")


def _paying(note, release, prolific):
    note("prolific check")
    note("prolific setup", "new")
    note("prolific create", "new")
    note("prolific link", "new", succeed("study", "show", "new")["prolific"]["study_id"])
    note("prolific publish --yes", "new")
    note("prolific top-up --yes", "new", "--places", 1)
    note("prolific webhooks --yes", "a-workspace")
    main, unpaid = ("support", "--wave", "main"), release.facts["unpaid"]
    note("prolific sync", *main)
    note("prolific review", *main)
    note("prolific lists", *main)
    note("prolific request-return --yes", "support", unpaid[0], "--wave", "main", "--reason", "A test")
    note("prolific reject --yes", "support", unpaid[1], "--wave", "main", "--category", "OTHER", "--message", "x" * 100)
    note("prolific approve --yes", *main)
    prolific.work_off_queue()
    note("prolific bonus --yes", *main, "--amount", "0.10", "--label", "second")
    prolific.work_off_queue()
    prolific.faults["/pay/$"] = ["lost"]
    run("prolific", "bonus", *main, "--amount", "0.20", "--label", "third", "--yes")
    note("prolific settle --yes", "support", "paid", "--wave", "main")
    note("prolific demographics", *main)
    note("prolific log", *main)


def _ending(note):
    note("erase --yes", "support", "P0006")
    note("study pause", "new")
    note("study close", "new")
    note("study drop-ids --yes", "new")
    note("backup", "all.backup")
    call_command("flush", interactive=False)
    note("restore", "all.backup")


_NEW_POSTS = """id,text,own
1,A sad day.,Sorry.
2,Write to me at a@example.org.,Oh no.
3,,
4,A long week.,That is hard.
5,A lost key.,How annoying.
"""
_NEW_STUDY = """
slug = "new"
title = "A new study"
design = { participants = 8, posts_per_participant = 4 }
simulation = { posts = 8 }
prolific = { reward = "2.00" }
questions = [{ key = "empathy", text = "Is it empathic?", definition = "It shows understanding." }]

[[conditions]]
key = "own"

[[conditions]]
key = "bot"
source = "model"
endpoint = "local"
model = "writer"
candidates = 2
choose = "researcher"
"""


def routes(release, prolific):
    release.fill(prolific)
    facts = {f"GET /healthz: {Client().get('/healthz').status_code}"}
    body, headers = webhook(next(iter(prolific.submissions.values())))
    for name, given in (("signed", headers), ("unsigned", {})):
        status = Client().post("/prolific/webhook/", body, "application/json", headers=given).status_code
        facts.add(f"POST /prolific/webhook/, {name}: {status}")
    for pattern, link in release.facts["links"].items():
        visitor = Visitor(link)
        assert "/p/" in visitor.path, (pattern, visitor.text)
        person = visitor.path.removesuffix("withdraw/").split("/")[-2]
        wave = Participant.objects.get(token=person).wave
        form = "a form" if visitor.page.form else "no form"
        facts.add(f"GET {pattern}: {visitor.response.status_code}, {form} of the wave {wave.key} of {wave.study.slug}")
    return facts
