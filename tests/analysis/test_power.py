"""How large a study must be."""

import pytest

from analysis.stats.power import LEE_VARIANCES, Prospect
from tests.analysis import designs
from tests.analysis.designs import layout, rated
from tests.analysis.generated import CASES
from tests.analysis.published import expected
from tests.analysis.stored import store
from tests.support.factories import command

pytestmark = pytest.mark.django_db
R = expected("generated")


def test_power_agrees_with_simulated_studies():
    prospect = Prospect(LEE_VARIANCES, 0.35, "rotated", 3, 6)
    assert prospect.power(24, 48) == pytest.approx(designs.simulated_power(prospect, 24, 48, 300), abs=0.06)


def test_power_without_variance_of_posts_or_slopes_is_a_t_tests():
    """One rating a participant, 64 an arm, d = 0.5: the textbook 80%."""
    assert Prospect({"residual": 1}, 0.5, "between", 2, 1).power(64, 128) == pytest.approx(0.8, abs=0.01)


def test_more_raters_cannot_make_up_for_few_posts():
    prospect = Prospect(LEE_VARIANCES, 0.2)
    enough = prospect.posts_needed(0.8)
    assert prospect.participants_needed(enough - 1, 0.8) is None
    needed = prospect.participants_needed(2 * enough, 0.8)
    assert prospect.power(2 * enough, needed - 1) < 0.8 <= prospect.power(2 * enough, needed)


def test_power_finds_the_cheapest_design_and_says_when_posts_are_the_limit():
    found = command("power", "--difference", "0.2", "--posts", "15", "60", "120", "--reward", "3", "--fee", "50")
    needed = [each["participants"] for each in found["options"]]
    assert needed[0] is None
    assert needed[1] > needed[2] == found["cheapest"]["participants"]
    assert (found["cheapest"]["posts"], found["cheapest"]["cost"]) == (120, 4.5 * needed[2])
    assert "no number of raters reaches 80%" in found["notes"][0]


@pytest.mark.parametrize("name", ["between", "kleinberg"])
def test_power_takes_a_pilots_variances(tmp_path, name):
    design = {"kind": "between"} if name == "between" else {"responses_per_participant": 15}
    store(CASES[name][0](), tmp_path, design=design)
    found = command("power", "s", "--difference", "0.5", "--posts", "40")
    variances = found["design"]["variances"]
    assert sum(variances.values()) == pytest.approx(sum(R[name]["variances"].values()), abs=1e-4)
    assert variances["rater:condition"] > 0
    assert found["cheapest"]["power"] >= 0.8


@pytest.mark.parametrize("flags", [["--difference=0"], ["--difference=nan"], ["--difference=1", "--target=80"]])
def test_power_refuses_impossible_numbers(flags, capsys):
    with pytest.raises(SystemExit):
        command("power", *flags)
    assert "give a number from" in capsys.readouterr().err


def test_power_refuses_a_difference_beyond_the_scale(capsys):
    with pytest.raises(SystemExit):
        command("power", "--difference", "9")
    assert "only 4 apart" in capsys.readouterr().err
    assert command("power", "--difference", "1", "--posts", "15")["source"].startswith("assumed")


@pytest.mark.parametrize("kind", ["between", "rotated"])
def test_imported_ratings_show_their_own_design(tmp_path, kind):
    store(rated(layout(8, 12, 4, conditions=2, kind=kind)), tmp_path)
    design = command("power", "s", "--difference", "1", "--posts", "40", "--participants", "50")["design"]
    assert (design["kind"], design["posts_each"]) == (kind, 4)
