"""The checks of this folder let additions pass, and catch removals and changes."""

import pytest

from tests.released.comparing import differences, export_differences
from tests.released.stores import lost_rows
from tests.released.surface import broken


@pytest.mark.parametrize(
    ("today", "faults"),
    [
        ({"run", "run: --a takes 1", "run: --b takes 1", "new", "new: --c is required"}, []),
        ({"run", "run: --a is required"}, ["run: --a takes 1"]),
        ({"run", "run: --a takes 1", "run: --b is required"}, ["run: --b is required"]),
    ],
)
def test_a_fact_may_be_added_but_not_dropped_and_a_demand_the_other_way_round(today, faults):
    assert broken({"run", "run: --a takes 1", "run: --a is required"}, today) == faults


@pytest.mark.parametrize(
    ("today", "faults"),
    [
        ({"rows": [{"a": "new"}, {"a": "x", "se": 0.20001, "more": 1}], "more": 1}, []),
        ({"rows": [{"a": "x", "se": 0.202}]}, [".rows[0].se was 0.2 and is 0.202"]),
        ({"rows": [{"a": "x", "se": None}]}, [".rows[0].se was 0.2 and is None"]),
        ({"rows": [{"a": "x"}]}, [".rows[0].se is missing"]),
        ({"rows": []}, [".rows[0] is missing"]),
    ],
)
def test_a_document_may_only_grow(today, faults):
    assert list(differences({"rows": [{"a": "x", "se": 0.2}]}, today)) == faults


@pytest.mark.parametrize(
    ("today", "faults"),
    [("a,new,b\n1,0,2\n", 0), ("a\n1\n", 1), ("b,a\n2,1\n", 1), ("a,b\n1,2.0\n", 1), ("a,b\n", 1), (None, 1)],
)
def test_an_exported_table_may_only_gain_columns(tmp_path, today, faults):
    for folder, text in (("released", "a,b\n1,2\n"), ("today", today)):
        (tmp_path / folder).mkdir()
        if text:
            (tmp_path / folder / "table.csv").write_text(text)
    assert len(list(export_differences(tmp_path / "released", tmp_path / "today"))) == faults


@pytest.mark.django_db
def test_a_table_may_gain_columns_but_a_changed_row_counts_as_lost(django_user_model):
    user = django_user_model.objects.create(username="lead")
    kept, changed = {"id": user.pk, "username": "lead"}, {"id": user.pk, "username": "other"}
    assert lost_rows({"auth_user": [kept, changed]}) == {"auth_user": [changed]}
