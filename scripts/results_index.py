"""Generates the tables in the pages of results/. The text around the tables is left as it is."""

from pathlib import Path

from exports import Export
from failures import EXIT_COUNTS_DIFFER, ScriptError
from results_list import Entry, known_entries, new_entries, small_entries

# The folder that a new results folder takes the text of its pages from.
PROJECT_RESULTS = Path(__file__).resolve().parent.parent / "results"
# For each page, the entries of each of its tables.
PAGES = {"README.md": [new_entries(), known_entries()], "small.md": [small_entries()]}
TABLE_START = "<!-- start of a table that scripts/make-results generates -->\n"
TABLE_END = "<!-- end of the generated table -->\n"
HEADER = [
    "| Entry | States | Radius | Farthest | Mean | Checked by | Record |",
    "|---|--:|--:|--:|--:|---|---|",
]


def require_same_counts(first_path: Path, second: Export, second_source: Path) -> None:
    """Fails unless the two runs agree at every depth that both have reached."""
    first = Export.read(first_path)
    depths = None if first.complete and second.complete else min(first.depth, second.depth) + 1
    if first.counts[:depths] != second.counts[:depths]:
        raise ScriptError(
            f"the counts of {second_source} differ from those of {first_path}, "
            "so one is wrong; repeat both runs",
            EXIT_COUNTS_DIFFER,
        )


def figure_cells(export: Export) -> list[str]:
    """The cells under States, Radius, Farthest and Mean."""
    boards = f"{export.total:,}"
    if export.complete:
        return [boards, str(export.radius), f"{export.farthest_count:,}", f"{export.mean:.3f}"]
    return [boards, f"partial, to depth {export.depth}", f"({export.counts[-1]:,})", ""]


def checks_cell(results: Path, entry: Entry, export: Export) -> str:
    checks = []
    if export.is_published:
        checks.append("published table")
    elif export.published_through is not None:
        checks.append(f"published table to depth {export.published_through}")

    second_path = results / entry.second_export
    if second_path.exists():
        second = Export.read(second_path)
        require_same_counts(results / entry.export, second, second_path)
        if second.is_same_run(export):
            raise ScriptError(f"{second_path} is of the same run as {entry.export}; delete it")
        label = "second run" if entry.second_search else "earlier run"
        if second.depth < export.depth:
            label += f" to depth {second.depth}"
        checks.append(f"[{label}]({entry.second_export})")
    if export.has_guards:
        checks.append("guards")
    elif not second_path.exists():
        checks.append("**neither guards nor a second run**")
    return ", ".join(checks)


def table_row(results: Path, entry: Entry) -> str:
    export = Export.read(results / entry.export)
    provenance = f"[JSON]({entry.export})"
    if (results / entry.manifest).exists():
        provenance += f", [manifest]({entry.manifest})"
    cells = [
        f"[{entry.title or entry.name}]({entry.bfile})",
        *figure_cells(export),
        checks_cell(results, entry, export),
        provenance,
    ]
    return "| " + " | ".join(cells) + " |"


def table(results: Path, entries: list[Entry]) -> str:
    lines = list(HEADER)
    missing = []
    for entry in entries:
        if (results / entry.export).exists():
            lines.append(table_row(results, entry))
        else:
            missing.append(f"`{entry.name}`")
    if missing:
        lines += ["", f"Not yet run: {', '.join(missing)}."]
    return "\n".join(lines)


def updated_page(results: Path, name: str) -> str:
    """The text that one of the folder's pages should have, given the exports in the folder."""
    page = results / name
    if not page.exists():
        page = PROJECT_RESULTS / name
    text = ""
    rest = page.read_text(encoding="utf-8")
    for entries in PAGES[name]:
        before, _, rest = rest.partition(TABLE_START)
        _, end, rest = rest.partition(TABLE_END)
        if not end:
            raise ScriptError(
                f"{page} does not mark the place of each of its tables; add these two lines:\n"
                f"{TABLE_START}{TABLE_END.rstrip()}"
            )
        text += f"{before}{TABLE_START}\n{table(results, entries)}\n\n{TABLE_END}"
    return text + rest
