"""Makes the files of this folder with a released Harken: PYTHONPATH=ITS_CHECKOUT python make.py FOLDER"""

# ruff: noqa: E402 - Django must be set up before the rest is imported

import gzip
import io
import json
import lzma
import os
import re
import shutil
import sys
import tempfile
import zipfile
from pathlib import Path
from unittest import mock

import django

import tests

HERE, OUT = Path(__file__).resolve().parent, Path(sys.argv[1]).resolve()
RELEASED = Path(tests.__file__).resolve().parents[1]
tests.__path__.append(str(HERE.parents[1]))  # for tests.released, which the release may lack
WORK = tempfile.TemporaryDirectory()
os.chdir(WORK.name)
for name in [name for name in os.environ if re.match("HARKEN_|PROLIFIC_|OPENAI_|DATABASE_URL|REDIS_URL", name)]:
    del os.environ[name]
os.environ.update(DJANGO_SETTINGS_MODULE="harken.settings", LOGNAME="researcher")
django.setup()

from django.conf import settings
from django.core.management import call_command
from django.db import connection

from studies.models import Study
from tests.fakes.llm import FakeLLM
from tests.fakes.prolific import TOKEN, WEBHOOK_SECRET, FakeProlific
from tests.released import stores, surface, tour
from tests.released.tour import succeed
from tests.released.version1.history import facts, play
from tests.released.version1.people import Clock, answer_as_the_demo
from tests.support.visitor import Visitor


def write_json(path, document):
    path.write_text(json.dumps(document, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")


def keep_the_store(prolific):
    succeed("backup", "made.backup")
    shutil.copyfile("made.backup", OUT / "backup.jsonl.gz")
    connection.cursor().execute("VACUUM INTO 'store.sqlite3'")
    store = Path("store.sqlite3").read_bytes()
    (OUT / "store.sqlite3.xz").write_bytes(lzma.compress(store))
    write_json(OUT / "prolific.json", {"studies": prolific.studies, "submissions": prolific.submissions})
    facts["design_hashes"] = {
        study.slug: list(study.versions.values_list("design_hash", flat=True))
        for study in Study.objects.filter(versions__number=1)
    }
    rater, facts["rater"]["pages"] = Visitor(facts["rater"]["link"]), 0
    while rater.page.form:
        rater.go_on()
        facts["rater"]["pages"] += 1
    write_json(OUT / "facts.json", facts)


def keep_the_outputs():
    outputs = Path("outputs")
    outputs.mkdir()
    (outputs / "SIMULATED.txt").write_text("Nobody gave these ratings, and a language model wrote every text.\n")
    for slug in Study.objects.values_list("slug", flat=True):
        shutil.copyfile(f"{slug}.toml", outputs / f"{slug}.toml")
        write_json(outputs / f"{slug}.json", succeed("study", "show", slug))
    succeed("export", "support", "--out", outputs / "support", "--prolific-ids")
    succeed("export", "earlier", "--out", outputs / "earlier")
    for name in ("full", "intercepts"):
        write_json(outputs / f"analyse-{name}.json", results := succeed("analyse", "support", "--model", name))
        # A fit with a variance at zero may have a better optimum, which a later release is free to find.
        variances = [question["model"]["variances"] for question in results["questions"].values()]
        assert all(min(each.values()) > 0 for each in variances), variances
    for page in ("notebook", "language"):
        [example] = re.findall(r"```python\n(.*?)```", (RELEASED / f"docs/{page}.md").read_text("utf-8"), re.DOTALL)
        (outputs / f"{page}.py").write_text(example, encoding="utf-8")
    with zipfile.ZipFile(OUT / "outputs.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=9) as archive:
        for path in sorted(path for path in outputs.rglob("*") if path.is_file()):
            archive.write(path, path.relative_to(outputs))


def without_stems(lines):
    """A key is implied by the keys inside it."""
    return lines - {line[: found.start()] for line in lines for found in re.finditer(r"\.|\[\]", line)}


def unpacked(name, content):
    if name.endswith((".zip", ".xlsx")):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            for inner in archive.namelist():
                yield from unpacked(inner, archive.read(inner))
    else:
        yield name, {".xz": lzma.decompress, ".gz": gzip.decompress}.get(Path(name).suffix, bytes)(content)


def require_nothing_of_this_machine():
    private = [WORK.name, RELEASED, HERE, sys.prefix, settings.SECRET_KEY, TOKEN, WEBHOOK_SECRET]
    files = [(path.name, path.read_bytes()) for path in OUT.glob("*.*")]
    parts = stores.read_store("store.sqlite3")["studies_filepart"]
    files += [(part["name"], part["content"]) for part in parts]
    for name, content in (inner for file in files for inner in unpacked(*file)):
        assert not any(str(each).encode() in content for each in private), name


def main():
    release = stores.Release(OUT)
    (OUT / "pinned").mkdir(parents=True, exist_ok=True)
    settings.ALLOWED_HOSTS.append("testserver")
    call_command("migrate", verbosity=0)
    for name, read in surface.WITHOUT_A_STORE.items():
        release.pin(name, read())
    with FakeLLM() as llm, FakeProlific() as prolific:
        llm.respond = answer_as_the_demo
        os.environ.update(HARKEN_LLM_LOCAL_URL=llm.url, PROLIFIC_API_URL=prolific.url)
        os.environ.update(PROLIFIC_API_TOKEN=TOKEN, PROLIFIC_WEBHOOK_SECRET=WEBHOOK_SECRET)
        with mock.patch("django.utils.timezone.datetime", Clock):
            play(prolific)
            keep_the_store(prolific)
        with stores.switched_to(release.unpack_store(Path("for-outputs.sqlite3").resolve())):
            keep_the_outputs()
        with stores.switched_to(release.unpack_store(Path("for-routes.sqlite3").resolve())):
            release.pin("routes", tour.routes(release, prolific))
        with stores.switched_to(release.unpack_store(Path("for-keys.sqlite3").resolve())):
            release.pin("json-keys", without_stems(tour.json_keys(release, llm, prolific)))
    require_nothing_of_this_machine()


if __name__ == "__main__":
    main()
