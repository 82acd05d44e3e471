import io
import tempfile
import time
import zipfile
from collections.abc import Callable, Mapping
from typing import IO, Any

from django.db import transaction

from analysis import progress
from analysis.exports.files import export_to_zip
from analysis.report.files import build_report
from analysis.results import compute
from console.models import Task
from studies import stored_files, trail
from studies.errors import UserError


def report(task: Task) -> dict[str, Any]:
    included = task.study.participants.included().count()
    with progress.reporting_to(_at_most_each_second(task)):
        with progress.step("step 1 of 2"):
            results = compute(task.study)
        with progress.step("step 2 of 2"):
            built = build_report(results)
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as files:
        for name, content in {"report.html": built.html.encode(), **built.files}.items():
            files.writestr(name, content)
    _store(task, {"report.html": io.BytesIO(built.html.encode()), "report.zip": archive})
    return {"participants": included, "warnings": [warning.message for warning in results.warnings]}


def export(task: Task) -> dict[str, Any]:
    task.reach("Writing the tables, the workbook and the bundle")
    included = task.study.participants.included().count()
    with tempfile.TemporaryFile() as archive:
        export_to_zip(task.study, archive)
        _store(task, {"export.zip": archive})
    return {"participants": included}


def _at_most_each_second(task: Task) -> Callable[[str], None]:
    last = 0.0

    def reach(stage: str) -> None:
        nonlocal last
        # A bare step is followed at once by its detail, which would then be held back.
        if ":" in stage and time.monotonic() - last >= 1:
            task.reach(stage)
            last = time.monotonic()

    return reach


@transaction.atomic
def _store(task: Task, files: Mapping[str, IO[bytes]]) -> None:
    study = task.study.locked()
    if study.participants.filter(erased_at__gte=task.created_at).exists():
        raise UserError("A participant's data was erased meanwhile. Make this again, and it will leave them out.")
    for name, source in files.items():
        source.seek(0)
        stored_files.store(study, name, source)
    trail.record(study, f"Made the {task.kind}.")
