"""A program written against a release finds all that it used."""

import json
import tomllib

import pytest

from tests.released import surface, tour
from tests.released.comparing import differences
from tests.released.tour import succeed


@pytest.mark.parametrize("name", surface.WITHOUT_A_STORE)
def test_what_was_released_is_still_there(release, name):
    assert surface.broken(release.pinned(name), surface.WITHOUT_A_STORE[name]()) == []


@pytest.mark.computes
@pytest.mark.django_db
def test_commands_give_the_released_json_keys_and_exit_codes(release, store, llm, prolific):
    assert surface.broken(release.pinned("json-keys"), tour.json_keys(release, llm, prolific)) == []


@pytest.mark.django_db
def test_the_released_routes_answer_as_they_did(release, store, prolific):
    assert surface.broken(release.pinned("routes"), tour.routes(release, prolific)) == []


@pytest.mark.django_db
@pytest.mark.parametrize("slug", ["earlier", "queued", "support", "writing"])
def test_a_released_study_file_makes_the_same_study(outputs, slug):
    succeed("study", "create", outputs / f"{slug}.toml")
    today = succeed("study", "show", slug)

    assert list(differences(tomllib.loads((outputs / f"{slug}.toml").read_text(encoding="utf-8")), today)) == []
    # The defaults too, but for Harken's own wording and what a study is given later.
    shown = json.loads((outputs / f"{slug}.json").read_text(encoding="utf-8"))
    assert list(differences(shown, today, skipped={"texts", "prolific"})) == []


@pytest.mark.django_db
@pytest.mark.parametrize("slug", ["earlier", "support"])
def test_an_exported_study_file_makes_the_same_study(outputs, slug):
    succeed("study", "create", file := outputs / slug / "study.toml")
    assert list(differences(tomllib.loads(file.read_text(encoding="utf-8")), succeed("study", "show", slug))) == []
