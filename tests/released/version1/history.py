"""A made-up lab's use of version 1, until every table has rows. All texts are model-written, all ratings simulated.

The titles say so. `Study.simulated` stays off, since it marks a throwaway copy that no user's store holds.
"""

import contextlib
from pathlib import Path
from unittest import mock

import tomli_w
from django.conf import settings
from django.contrib.auth.models import Group, Permission

from console import background
from jobs import ledger
from jobs.models import Job
from recruitment.prolific.background import queue_syncs
from studies.models import Study
from tests.released.tour import run, succeed
from tests.released.version1.people import DEMO, chance, fill_in, finish
from tests.support.installation import write_csv
from tests.support.researcher import Researcher, finish_tasks
from tests.support.visitor import Visitor, prolific_link

CODE, PASSWORD = "C0DE1234", "a long enough phrase"
facts = {"code": CODE, "password": PASSWORD}  # what the tests must know, and can't read from the store


def play(prolific):
    make_earlier()
    prepare_support(prolific)
    run_support(prolific)
    make_writing()
    make_queued()
    use_the_console()
    queue_syncs()


def create(slug, **document):
    Path(f"{slug}.toml").write_text(tomli_w.dumps({"slug": slug, **document}), encoding="utf-8")
    succeed("study", "create", f"{slug}.toml")


def add_posts(slug, rows, *columns):
    columns = ["id", "domain", "text", *columns]
    write_csv("posts.csv", [columns, *([row[name] for name in columns] for row in rows)])
    succeed("import_posts", slug, "posts.csv", "--clean")


def scale(key):
    return {"key": key, "text": f"How much {key} does it show?", "definition": f"What you would call {key}."}


def model(key, **more):
    return {"key": key, "source": "model", "endpoint": "local", "model": "validating", **more}


def invited(slug, wave, name):
    return succeed("invite", slug, name, "--wave", wave)["invitations"][name].removeprefix(settings.BASE_URL)


def prepare_support(prolific):
    outside = prolific.add_study()
    prolific.arrive(outside["id"])
    create(
        "support",
        title="SIMULATED: three styles of model-written reply",
        demographics=True,
        design={"posts_per_participant": 6, "participants": 18, "spread_over": "domain"},
        context={"situation": "Someone has described a difficulty.", "role": "A peer."},
        texts={"consent": "Nobody takes part: this is a **test**.", "content_warning": "Some posts mention loss."},
        prolific={"completion_code": CODE, "reward": "3.00", "exclude_studies": [outside["id"]]},
        analysis={"margin": 0.3, "human": ["practical"], "moderators": ["domain", "concern"]},
        quality={
            "speed": {"seconds_per_response": 1, "action": "exclude"},
            "attention": [{"text": "Choose Green.", "labels": ["Red", "Green", "Blue"], "answer": "Green"}],
            "comprehension": [{"text": "What will you rate?", "labels": ["Posts", "Replies"], "answer": "Replies"}],
        },
        questions=[
            scale("empathy"),
            scale("appropriateness"),
            {"key": "guess", "kind": "choice", "text": "Who wrote it?", "labels": ["A person", "A model"]},
            {"key": "why", "kind": "text", "text": "Why?", "required": False},
        ],
        conditions=[
            model("validating", candidates=2, price=[1.0, 2.0], factors={"source": "llm", "tone": "warm"}),
            {"key": "practical", "source": "writers", "factors": {"source": "human", "tone": "plain"}},
            {"key": "breezy", "factors": {"source": "llm", "tone": "plain"}},
        ],
        questionnaires=[
            {
                "key": "concern",
                "title": "You and other people",
                "labels": ["Never", "Sometimes", "Often"],
                "score": "sum",
                "items": [{"text": "I worry about friends."}, {"text": "Troubles leave me cold.", "reversed": True}],
            }
        ],
        waves=[
            {"key": "writers", "role": "writers", "entry": "invitation", "posts_per_participant": 3},
            {"key": "main"},
            {"key": "experts", "cohort": "expert", "entry": "invitation", "participants": 3},
            {"key": "visitors", "entry": "open", "participants": 2},
        ],
    )
    add_posts("support", [*DEMO[:-1], DEMO[-1] | {"text": f"<p>{DEMO[-1]['text']}</p>"}], "breezy")
    assert run("generate", "support")[1]["open_flags"] == 1
    succeed("responses", "accept", "support", "placeholder")
    edited = DEMO[1]["validating"] + " Good luck."
    succeed("responses", "edit", "support", "2:validating:1", "--text", edited, "--reason", "A kinder ending")
    succeed("study", "open", "support")
    for number in range(4):
        finish(Visitor(invited("support", "writers", f"writer-{number}")))
    succeed("review", "support", "--accept-rest")
    succeed("study", "open", "support")


def run_support(prolific):
    main = ("support", "--wave", "main")
    succeed("prolific", "create", *main)
    succeed("prolific", "publish", *main, "--yes")
    remote = Study.named("support").spec.prolific.study_id

    def link(submission):
        return f"/s/support/?PROLIFIC_PID={submission['participant']}&STUDY_ID={remote}&SESSION_ID={submission['id']}"

    def finisher():
        finish(Visitor(link(submission := prolific.arrive(remote))))
        prolific.submit(submission, CODE)
        return submission["id"]

    for _ in range(9):
        finisher()
    succeed("prolific", "approve", *main, "--yes")
    prolific.work_off_queue()
    succeed("prolific", "bonus", *main, "--amount", "0.50", "--yes")
    prolific.work_off_queue()
    facts["unpaid"] = [finisher() for _ in range(3)]
    for name in ("expert-1", "expert-2"):
        finish(Visitor(invited("support", "experts", name)))
    Visitor(link(prolific.arrive(remote))).finish()  # too fast, and so excluded
    leaver = Visitor(link(prolific.arrive(remote))).start()
    leaver.go_on(**fill_in(leaver)).withdraw(erase=False)

    shown = succeed("study", "show", "support")
    shown["texts"]["debrief"] = "Every text was model-written."
    Path("amended.toml").write_text(tomli_w.dumps(shown), encoding="utf-8")
    succeed("study", "amend", "amended.toml", "--reason", "A clearer debrief")
    succeed("judge", "support", "--model", "judge")
    succeed("probe", "support", "--model", "probe", "--attribute", "domain")

    rater = Visitor(link(prolific.arrive(remote))).start()
    rater.go_on(**fill_in(rater)).go_on(skip="1")
    rater.go_on(**fill_in(rater))
    kept = dict(list(fill_in(rater).items())[:2])
    rater.send({"token": rater.form()["token"], "keep": "1", **kept})
    facts["rater"] = {"link": rater.link, "post": rater.post, "responses": rater.responses, "kept": list(kept.values())}
    succeed("prolific", "sync", *main)
    succeed("prolific", "demographics", *main)
    facts["links"] = {
        "/s/SLUG/?PROLIFIC_PID=…&STUDY_ID=…&SESSION_ID=…": link(prolific.arrive(remote)),
        "/s/SLUG/WAVE/?invitation=…": invited("support", "experts", "expert-3"),
        "/s/SLUG/WAVE/": "/s/support/visitors/",
        "/s/SLUG/p/TOKEN/": rater.path,
        "/s/SLUG/p/TOKEN/withdraw/": rater.path + "withdraw/",
    }


def make_earlier():
    """Closed and between subjects, with a label, imported ratings, an erasure and dropped ids."""
    create(
        "earlier",
        title="SIMULATED: an earlier study",
        design={"kind": "between", "page": "response", "participants": 4},
        label={"assigned_by": "participant", "levels": {"ai": "Written by an AI", "none": ""}},
        prolific={"completion_code": CODE},
        questions=[scale("empathy")],
        conditions=[{"key": "validating"}, {"key": "breezy"}],
    )
    add_posts("earlier", DEMO[:2], "validating", "breezy")
    rows = [[rater, post, "breezy", "empathy", chance.randint(1, 5)] for rater in ("a", "b", "bot") for post in "12"]
    write_csv("ratings.csv", [["rater", "post", "condition", "question", "value"], *rows])
    succeed("import_ratings", "earlier", "ratings.csv", "--cohort", "expert", "--judge", "bot")
    succeed("study", "open", "earlier")
    for _ in range(4):
        finish(Visitor(prolific_link("earlier")))
    succeed("erase", "earlier", "P0003", "--yes")
    succeed("study", "close", "earlier")
    succeed("study", "drop-ids", "earlier", "--yes")


def make_writing():
    """Open to writers, one of whom has saved a draft."""
    create(
        "writing",
        title="SIMULATED: a study with its writers",
        design={"entry": "open"},
        questions=[scale("empathy")],
        conditions=[{"key": "practical", "source": "writers"}],
        waves=[{"key": "writers", "role": "writers", "entry": "invitation", "posts_per_participant": 2}],
    )
    add_posts("writing", DEMO[:2])
    succeed("study", "open", "writing")
    writer = Visitor(invited("writing", "writers", "slow-writer"))
    while not writer.page.select(".writing"):
        writer.go_on()
    writer.go_on(**fill_in(writer))
    writer.go_on(keep="1", **{writer.page.textarea["name"]: "Half a thought, and"})
    facts["writer"] = {"link": writer.link, "post": writer.post, "draft": "Half a thought, and"}


class Crash(BaseException):
    pass


def make_queued():
    """A draft whose commands died with their jobs queued, and some under way."""
    create(
        "queued",
        title="SIMULATED: a draft with work queued",
        questions=[scale("empathy")],
        conditions=[model("validating", max_tokens=100), {"key": "breezy"}],
    )
    add_posts("queued", DEMO[2:6], "breezy")
    for command in (
        ("generate", "queued", "--cap-tokens", 50_000),
        ("judge", "queued", "--model", "judge"),
        ("probe", "queued", "--model", "probe", "--attribute", "domain"),
    ):
        with mock.patch("jobs.waiting.run_here", side_effect=Crash), contextlib.suppress(Crash):
            succeed(*command)
    assert ledger.claim(ledger.new_token(), Job.objects.filter(status="pending", kind="probe").first().batch)


def use_the_console():
    lead = Researcher("lead", Study.named("support"))
    lead.user.set_password(PASSWORD)
    lead.user.save()
    lead.client.force_login(lead.user)
    for slug in ("earlier", "queued"):
        Study.named(slug).members.create(user=lead.user, role="owner")
    Researcher("reader", Study.named("support"), role="viewer")
    succeed("admin")
    # Harken has no page for Django's groups and permissions, but their tables are in every store.
    group = Group.objects.create(name="lab")
    group.permissions.add(Permission.objects.first())
    lead.user.groups.add(group)
    lead.user.user_permissions.add(Permission.objects.last())
    lead.open("/console/studies/earlier/results/").press("Make the export")
    finish_tasks()
    lead.open("/console/studies/queued/upload/posts/").press("Show a preview", pasted="A post that waits.")
    background.start(Study.named("support"), "export", {})
