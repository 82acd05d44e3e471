import io
import json

import pytest
from django.core.management import call_command

from tests.support.factories import command, draft
from tests.support.servers import free_port


def said(document):
    return {check["name"]: f"{check['status']}: {check['message']}" for check in document["checks"]}


def problems():
    output = io.StringIO()
    with pytest.raises(SystemExit):
        call_command("doctor", "--json", stdout=output)
    return said(json.loads(output.getvalue()))


@pytest.mark.django_db
def test_it_tries_endpoints_and_prolific_without_spending(llm, prolific, monkeypatch):
    llm.models = ["small"]
    draft(
        conditions=[{"key": name, "source": "model", "endpoint": name, "model": "large"} for name in ("local", "lab")]
    )
    found = said(command("doctor"))
    assert "warning: A draft names large, but it lists small" in found["endpoint local"]
    assert "warning: The endpoint 'lab' has no address" in found["endpoint lab"]
    assert found["prolific"].startswith("ok")

    llm.key = "right"
    monkeypatch.setenv("HARKEN_LLM_LAB_URL", f"http://127.0.0.1:{free_port()}/v1")
    monkeypatch.setenv("PROLIFIC_API_TOKEN", "wrong")
    found = problems()
    assert "Check HARKEN_LLM_LOCAL_KEY" in found["endpoint local"]
    assert "problem: The endpoint 'lab' can't be reached" in found["endpoint lab"]
    assert "problem: Prolific does not accept PROLIFIC_API_TOKEN" in found["prolific"]
    assert not llm.requests


@pytest.mark.django_db
def test_it_blames_the_key_only_if_calls_refuse_it_too(llm, monkeypatch):
    llm.key, llm.lists_models = "right", False
    monkeypatch.setenv("HARKEN_LLM_LOCAL_KEY", "right")
    assert said(command("doctor"))["endpoint local"].startswith("ok: It gives this key no list")
    monkeypatch.setenv("HARKEN_LLM_LOCAL_KEY", "wrong")
    assert "Check HARKEN_LLM_LOCAL_KEY" in problems()["endpoint local"]
    assert not llm.requests


@pytest.mark.django_db
def test_it_notices_another_server_at_the_public_address(llm, settings):
    settings.PUBLIC_URL = llm.url.removesuffix("/v1")
    assert "answers 404, and not as Harken" in problems()["public address"]


def test_it_names_every_part_that_is_down(embedded):
    nobody = f"127.0.0.1:{free_port()}"
    embedded.env |= {
        "DATABASE_URL": f"postgresql://harken:hunter2@{nobody}/harken",
        "REDIS_URL": f"redis://:hunter2@{nobody}/0",
        "HARKEN_BASE_URL": f"http://{nobody}",
    }
    output = embedded.run("doctor", "--json", fails=True).stdout
    found = said(json.loads(output))
    assert "check DATABASE_URL" in found["database"]
    assert "check REDIS_URL" in found["broker"]
    assert "can't be reached" in found["public address"]
    assert "hunter2" not in output
