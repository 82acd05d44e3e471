"""Whether today's output still holds a release's. It may hold more: keys, list entries, files and columns."""

import csv
import json
import math
import tomllib

import openpyxl


def differences(released, today, skipped=(), path=""):
    """Yields each released value that is missing or has changed, but for those under a key in `skipped`."""
    if isinstance(released, dict) and isinstance(today, dict):
        for key in (key for key in released if key not in skipped):
            if key in today:
                yield from differences(released[key], today[key], skipped, f"{path}.{key}")
            else:
                yield f"{path}.{key} is missing"
    elif isinstance(released, list) and isinstance(today, list) and all(isinstance(each, dict) for each in released):
        yield from _entries(released, today, skipped, path)
    elif isinstance(released, list) and isinstance(today, list) and len(released) == len(today):
        for index, pair in enumerate(zip(released, today, strict=True)):
            yield from differences(*pair, skipped, f"{path}[{index}]")
    elif not _same(released, today):
        yield f"{path} was {released!r} and is {today!r}"


def _entries(released, today, skipped, path):
    """The released entries must come in their order, with any others between them."""
    start = 0
    for index, entry in enumerate(released):
        found = [list(differences(entry, each, skipped, f"{path}[{index}]")) for each in today[start:]]
        nearest = min(found, key=len, default=None)
        if nearest is None:
            yield f"{path}[{index}] is missing"
        else:
            yield from nearest
            start += 1 if nearest else found.index(nearest) + 1


def _same(released, today):
    if isinstance(released, float) and isinstance(today, int | float):
        # Optimisers and processors differ by this much, above all in degrees of freedom.
        return math.isclose(released, today, rel_tol=2e-3, abs_tol=2e-4)
    return released == today


def export_differences(released, today):
    """Every released file must be there. Tables must have the same rows, and the released columns in their order."""
    files = sorted(path.relative_to(released) for path in released.rglob("*") if path.is_file())
    assert files, f"Nothing was released in {released.name}"
    for name in files:
        before, now = released / name, today / name
        if not now.is_file():
            yield f"{name} is missing"
        elif name.name == "codebook.csv":
            yield from (f"{name} lacks {entry}" for entry in _described(before) - _described(now))
        elif name.suffix == ".csv":
            yield from _table(name, _csv(before), _csv(now))
        elif name.suffix == ".xlsx":
            sheets = _sheets(now)
            for title, rows in _sheets(before).items():
                yield from _table(f"{name}, {title}", rows, sheets.get(title, [[]]))
        elif name.suffix == ".toml":
            old, new = (tomllib.loads(path.read_text("utf-8")) for path in (before, now))
            yield from differences(old, new, path=str(name))


def _table(name, released, today):
    header = released[0]
    if [column for column in today[0] if column in header] != list(header):
        yield f"{name} had the columns {header} and has {today[0]}"
    elif len(released) != len(today):
        yield f"{name} had {len(released) - 1} rows and has {len(today) - 1}"
    else:
        places = [today[0].index(column) for column in header]
        for number, (before, now) in enumerate(zip(released, today, strict=True), 1):
            for column, old, new in zip(header, before, (now[place] for place in places), strict=True):
                if old != new:
                    yield from differences(_parsed(old), _parsed(new), path=f"{name}, row {number}, {column}")


def _parsed(cell):
    """A cell of JSON may gain keys, and PostgreSQL keeps them in another order."""
    return json.loads(cell) if isinstance(cell, str) and cell.startswith(('{"', "[{")) else str(cell)


def _csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def _described(codebook):
    header, *rows = _csv(codebook)
    return {tuple(row[header.index(name)] for name in ("table", "column", "question", "value")) for row in rows}


def _sheets(path):
    return {sheet.title: list(sheet.values) for sheet in openpyxl.load_workbook(path)}
