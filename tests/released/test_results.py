"""A release's ratings give the released results, by command and in a notebook."""

import dataclasses
import json
import runpy
import shutil

import pandas as pd
import pytest

from analysis.stats.base import NotEstimable
from analysis.stats.model import fit_conditions
from tests.released.comparing import differences
from tests.released.tour import key_paths, succeed

NOT_FIGURES = {"seconds", "message", "note"}


def released_results(outputs, model):
    return json.loads((outputs / f"analyse-{model}.json").read_text(encoding="utf-8"))


@pytest.mark.django_db
@pytest.mark.parametrize("model", ["full", "intercepts"])
def test_a_released_model_gives_the_released_figures(store, outputs, model):
    today = succeed("analyse", "support", "--model", model)
    assert list(differences(released_results(outputs, model), today, NOT_FIGURES)) == []


@pytest.mark.django_db
def test_the_default_model_gives_every_released_key(store, outputs):
    # A path that ends in a list's entry is a finding and no key, and another model may find otherwise.
    released = {path for path in key_paths(released_results(outputs, "full"), exact=True) if not path.endswith("[]")}
    assert sorted(released - set(key_paths(succeed("analyse", "support"), exact=True))) == []


@pytest.mark.parametrize("model", ["full", "intercepts"])
def test_a_notebook_that_names_its_model_gets_the_released_figures(outputs, model):
    ratings = pd.read_csv(outputs / "support/ratings.csv").rename(columns={"participant": "rater"})
    writers = pd.read_csv(outputs / "support/responses.csv")[["response", "author"]]
    empathy = ratings.query("included and question == 'empathy'").merge(writers.rename(columns={"author": "writer"}))
    released = released_results(outputs, model)["questions"]["empathy"]

    fitted = fit_conditions(empathy, model, list(released["conditions"]))

    today = {"model": dataclasses.asdict(fitted.summary), "contrasts": list(map(dataclasses.asdict, fitted.contrasts))}
    assert list(differences({key: released[key] for key in today}, today, NOT_FIGURES | {"equivalence"})) == []
    with pytest.raises(NotEstimable):
        fit_conditions(empathy.assign(value=3), model)


def test_the_examples_of_the_released_manual_run(outputs, tmp_path, monkeypatch):
    shutil.copytree(outputs / "support", tmp_path / "results")
    monkeypatch.chdir(tmp_path)

    results = runpy.run_path(str(outputs / "notebook.py"))["results"]
    assert results.contrasts[0].equivalence.margin == 0.2
    assert 0 < results.moderators["domain"].interaction.test.p < 1

    for table in tmp_path.glob("results/*.csv"):  # the example expects a condition called human
        pd.read_csv(table).replace({"condition": {"practical": "human"}}).to_csv(table, index=False)
    assert runpy.run_path(str(outputs / "language.py"))["found"].differences
