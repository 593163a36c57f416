"""Finds where a results folder has drifted from the list of searches, or from its own exports."""

from pathlib import Path

from exports import Export
from results_homes import require_agreeing_homes, stored_exports
from results_index import PAGES, updated_page
from results_list import Entry, Search, all_entries


def bfile_lines(path: Path) -> list[str]:
    """The `depth count` lines of a b-file, without its comments."""
    lines = path.read_text(encoding="utf-8").splitlines()
    return [line for line in lines if not line.startswith("#")]


def search_drift(path: Path, search: Search) -> list[str]:
    """How the export at `path` differs from what `search` would give."""
    if not path.exists():
        return [f"{path} is missing; it comes from: {search}"]
    export = Export.read(path)
    problems = []
    if search.max_depth is None and not export.complete:
        problems.append(f"{path} is partial, but the list has a search to the end")
    if search.max_depth is not None and export.depth != search.max_depth:
        problems.append(f"{path} goes to depth {export.depth}, but the list has {search.max_depth}")
    if search.engine is not None and export.engine != search.engine:
        problems.append(f"{path} is from the {export.engine} engine, not the {search.engine} one")
    if export.total != sum(export.counts):
        problems.append(f"the total in {path} is not the sum of its counts")
    return problems


def entry_drift(results: Path, entry: Entry) -> list[str]:
    path = results / entry.export
    problems = search_drift(path, entry.search)
    if not path.exists():
        return problems
    export = Export.read(path)
    if not export.has_samples:
        problems.append(f"{path} lacks sampled boards; make it again with: {entry.search}")
    if entry.second_search is not None and not export.is_published:
        problems += search_drift(results / entry.second_export, entry.second_search)

    bfile = results / entry.bfile
    expected = [f"{depth} {count}" for depth, count in enumerate(export.counts)]
    if not bfile.exists():
        problems.append(f"{bfile} is missing")
    elif bfile_lines(bfile) != expected:
        problems.append(f"{bfile} does not have the counts of {path}")
    return problems


def find_drift(results: Path) -> list[str]:
    """One sentence for each problem. The histogram is not looked at, since it needs the program."""
    problems = []
    listed = {Path(name) for name in [*PAGES, "histogram.svg"]}
    for entry in all_entries():
        problems += entry_drift(results, entry)
        listed |= {entry.export, entry.second_export, entry.manifest, entry.bfile}

    exports = stored_exports(results)
    for path, export in exports.items():
        require_agreeing_homes(export, path, exports)

    for path in sorted(results.rglob("*")):
        is_hidden = path.name.startswith(".")
        if path.is_file() and not is_hidden and path.relative_to(results) not in listed:
            problems.append(f"{path} belongs to no entry of scripts/results_list.py")

    for name in PAGES:
        page = results / name
        if not page.exists() or page.read_text(encoding="utf-8") != updated_page(results, name):
            problems.append(f"a table in {page} is out of date; run make-results --no-run")
    return problems
