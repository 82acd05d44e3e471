"""The simulated participants of the released store, its stand-in models, and the clock that they all go by."""

from datetime import UTC, datetime, timedelta
from random import Random

from ratings.models import Writing
from tests.fakes.llm import completion
from tests.released import tour
from tests.support.installation import CHECKOUT, read_csv

DEMO = read_csv(CHECKOUT / "workflows/demo_study/posts.csv")  # model-written
STYLES = {"validating": 3.7, "practical": 3.1, "breezy": 2.4}  # with the mean of their simulated ratings
ODD_TEXT = '=Ünï 😀 \\ "%s"\n\tשלום'
chance = Random(1)


class Clock(datetime):
    """Long ago, so that the tests meet lapsed holds and leases from their first day."""

    ahead = datetime(2025, 1, 15, 9, tzinfo=UTC) - datetime.now(UTC)

    @classmethod
    def now(cls, tz=None):
        return datetime.now(tz) + cls.ahead


def answer_as_the_demo(request):
    prompt = request["messages"][-1]["content"]
    row = next((row for row in DEMO if row["text"] in prompt), None)
    if request["model"] == "validating":
        return completion(row["validating"] + (" Take care, [Name]." if row is DEMO[0] else ""))
    if request["model"] == "probe":
        return completion(row["domain"] if chance.random() < 0.7 else "work")
    return tour.answer(request)


def noise(size, *names):
    return Random(repr(names)).gauss(0, size)


def fill_in(visitor):
    """The page's answers. Raters, posts and their interactions all vary, so that each term has something to fit."""
    Clock.ahead += timedelta(seconds=chance.randint(5, 15))
    rater, answers = visitor.record.number, {}
    for card in visitor.page.select(".response"):
        text = card.select_one(".text").get_text().strip()
        post, style = next((row["id"], key) for row in DEMO for key in STYLES if text.startswith(row[key][:25]))
        mean = STYLES[style] + noise(0.4, rater) + noise(0.7, post) + noise(0.5, rater, post)
        mean += noise(0.4, rater, style) + noise(0.4, post, style)
        if writing := Writing.objects.filter(text=text).first():
            mean += 0.4 * (writing.participant.number - 2.5)  # each of the four writers is better than the last
        for group in card.select("fieldset"):
            options = [each["value"] for each in group.select("input")]
            value = min(max(round(chance.gauss(mean, 0.5)), 1), 5)
            answers[group.input["name"]] = str(value) if len(options) == 5 else chance.choice(options)
    if not visitor.page.select(".response") and "I worry about friends" in visitor.text:
        answers |= {group.input["name"]: chance.choice("123") for group in visitor.page.select("fieldset")}
    for box in visitor.page.select("textarea"):
        if visitor.page.select(".writing"):
            own = next(row["practical"] for row in DEMO if row["text"][:25] in visitor.post)
            answers |= {box["name"]: own, "pastes": "1", "pasted": "12"}
        elif chance.random() < 0.1:
            answers[box["name"]] = ODD_TEXT
    return answers


def finish(visitor):
    while visitor.page.form:
        visitor.go_on(**fill_in(visitor))
    return visitor
