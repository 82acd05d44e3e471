import shutil
import zipfile
from pathlib import Path

import pytest
from django.conf import settings
from django.core.management import call_command

from tests.released import stores
from tests.released.tour import succeed

RELEASES = sorted(Path(__file__).parent.glob("version*"))


@pytest.fixture(scope="session", params=RELEASES, ids=lambda folder: folder.name)
def release(request):
    return stores.Release(request.param)


@pytest.fixture(scope="session")
def outputs(release, tmp_path_factory):
    """What the release itself wrote from its store. Only read it."""
    folder = tmp_path_factory.mktemp("outputs")
    with zipfile.ZipFile(release.folder / "outputs.zip") as archive:
        archive.extractall(folder)
    return folder


@pytest.fixture(scope="session")
def new_database(request, tmp_path_factory):
    """Makes a database of the kind under test, empty or as a copy, and returns its name."""

    def make(like=None):
        if settings.ON_POSTGRESQL:
            return request.getfixturevalue("postgresql").new_database(like or "template1").rpartition("/")[2]
        path = tmp_path_factory.mktemp("store") / "harken.sqlite3"
        return shutil.copyfile(like, path) if like else path

    return make


@pytest.fixture(scope="session")
def upgraded(release, new_database, django_db_setup, django_db_blocker):
    """The release's store after `harken migrate`."""
    name = new_database()
    with django_db_blocker.unblock(), stores.switched_to(name):
        if settings.ON_POSTGRESQL:
            stores.build_on_postgresql(release.tables)
        else:
            release.unpack_store(name)
        call_command("migrate", verbosity=0)
    return name


@pytest.fixture(scope="session")
def restored(release, new_database, django_db_setup, django_db_blocker):
    """A new installation after `harken restore` of the release's backup."""
    name = new_database()
    with django_db_blocker.unblock(), stores.switched_to(name):
        succeed("restore", release.backup)
    return name


@pytest.fixture(scope="session")
def empty(new_database, django_db_setup, django_db_blocker):
    """A new installation. Its ids start at 1, whereas PostgreSQL's usual test database counts on from earlier tests."""
    name = new_database()
    with django_db_blocker.unblock(), stores.switched_to(name):
        call_command("migrate", verbosity=0)
    return name


@pytest.fixture
def store(release, request, new_database, db, tmp_path, monkeypatch):
    """The test works in a folder of its own, on a copy of the upgraded store or of the one that it names."""
    monkeypatch.chdir(tmp_path)
    with stores.switched_to(new_database(like=request.getfixturevalue(getattr(request, "param", "upgraded")))):
        yield
