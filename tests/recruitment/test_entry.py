import pytest

from ratings.models import Participant
from recruitment.links import preview_path, prolific_path
from tests.support.factories import CODE, add_posts, draft, opened
from tests.support.threads import at_once
from tests.support.visitor import Visitor, prolific_link
from workflows.lifecycle import close_study, pause_study

pytestmark = pytest.mark.django_db
PERSON = "a" * 24


def test_a_link_with_missing_or_unfilled_ids_lets_nobody_in():
    study = opened()
    for link in ("/s/s/", f"/s/s/?PROLIFIC_PID={PERSON}", prolific_path(study), prolific_link(PROLIFIC_PID="a\x00")):
        assert Visitor(link).heading == "Your link is incomplete"
    assert not Participant.objects.exists()


def test_another_study_id_alone_turns_nobody_away_since_it_may_be_a_quotas():
    opened(prolific={"study_id": "b" * 24})
    assert Visitor().heading == Visitor(STUDY_ID="b" * 24).heading == "Before you start"


def test_a_prolific_id_alone_does_not_resume_or_reveal_the_code():
    opened()
    Visitor(PROLIFIC_PID=PERSON).finish()
    assert Visitor(PROLIFIC_PID=PERSON).heading == "You have already started this study"


def test_two_links_for_one_person_give_one_place():
    opened()
    first, second = Visitor(PROLIFIC_PID=PERSON), Visitor(PROLIFIC_PID=PERSON)
    assert second.go_on().heading == "What you will do"
    assert first.go_on().heading == "You have already started this study"


@pytest.mark.django_db(transaction=True)
def test_one_link_opened_many_times_at_once_is_one_participant():
    opened()
    link = prolific_link()
    assert len({visitor.path for visitor in at_once([lambda: Visitor(link)] * 6)}) == 1


def test_a_preview_takes_no_place_and_ends_with_a_dummy_code():
    opened(design={"participants": 1})
    preview = Visitor(PROLIFIC_PID=PERSON, SESSION_ID="0x9k2mq7w1zp").finish()
    assert "PREVIEW" in preview.text
    assert CODE not in preview.html
    assert not Participant.objects.included().exists()
    assert CODE in Visitor(PROLIFIC_PID=PERSON).finish().text


def test_only_the_researchers_link_previews_a_draft():
    study = draft()
    assert Visitor(preview_path(study)).heading == "This study can't be previewed yet"
    add_posts(study)
    assert Visitor().heading == Visitor(SESSION_ID="guess").heading == "This study is not open yet"
    assert "PREVIEW" in Visitor(preview_path(study)).finish().text


def test_a_pause_stops_newcomers_but_not_those_inside():
    study = opened()
    inside, at_consent = Visitor().start(), Visitor()
    pause_study(study)
    assert Visitor().heading == at_consent.go_on().heading == "This study is paused"
    assert Visitor(inside.link).finish().record in Participant.objects.included()
    close_study(study)
    assert Visitor().heading == "This study has closed"


def test_an_unknown_study_has_a_plain_page():
    visitor = Visitor(slug="nothing")
    assert (visitor.response.status_code, visitor.heading) == (404, "There is no such page")
