"""Gives stored scores and guesses the digest of their texts. A call's request shows which texts those were."""

import hashlib
import json
from typing import Any

from django.db import migrations

CHANGED = "changed"  # the digest of no text


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:12]


def shows(request: dict[str, Any] | None, texts: list[str]) -> bool:
    """Only a redaction deleted a call and left its answer."""
    return request is not None and all(f">\n{text}\n</" in request["messages"][-1]["content"] for text in texts)


def note_texts(apps: Any, schema_editor: Any) -> None:
    scores, guesses = (apps.get_model("generation", name).objects for name in ("Score", "Guess"))
    noted = []
    columns = [f"response__{name}" for name in ("key", "text", "turns", "origin", "post__text")]
    rows = scores.values_list("pk", "wording", "call__request", *columns)
    for pk, wording, request, key, text, turns, origin, post in rows.iterator():
        # A writer's text is withheld from the request, and a whole conversation is shown without its post.
        shown = ([] if origin == "writer" else [text]) + ([] if turns else [post])
        is_current = not wording or shows(request, shown)  # an imported score has neither wording nor call
        noted.append((digest(key, text, post) if is_current else CHANGED, pk))
    _save(schema_editor, "generation_score", noted)
    rows = guesses.values_list("pk", "call__request", "post__key", "post__text")
    noted = [(digest(key, text) if shows(sent, [text]) else CHANGED, pk) for pk, sent, key, text in rows.iterator()]
    _save(schema_editor, "generation_guess", noted)


def _save(schema_editor: Any, table: str, noted: list[tuple[str, int]]) -> None:
    with schema_editor.connection.cursor() as cursor:
        cursor.executemany(f"UPDATE {table} SET texts = %s WHERE id = %s", noted)


class Migration(migrations.Migration):
    dependencies = [("generation", "0004_unreported_calls_and_scored_texts")]

    operations = [migrations.RunPython(note_texts, migrations.RunPython.noop)]
