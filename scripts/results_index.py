"""Generates the table in results/README.md. The text around the table is left as it is."""

from pathlib import Path

from exports import Export
from failures import EXIT_COUNTS_DIFFER, ScriptError
from results_list import Entry, all_entries

# The README that a new results folder takes its text from.
PROJECT_README = Path(__file__).resolve().parent.parent / "results" / "README.md"
TABLE_START = "<!-- start of the table that scripts/make-results generates -->\n"
TABLE_END = "<!-- end of the generated table -->\n"
HEADER = [
    "| Entry | Boards | Radius | Farthest boards | Mean "
    "| Published table | Second run | Provenance |",
    "|---|--:|--:|--:|--:|---|---|---|",
]


def require_same_counts(first_path: Path, second: Export, second_source: Path) -> None:
    if Export.read(first_path).counts != second.counts:
        raise ScriptError(
            f"the counts of {second_source} differ from those of {first_path}, "
            "so one is wrong; repeat both runs",
            EXIT_COUNTS_DIFFER,
        )


def figure_cells(export: Export) -> list[str]:
    """The cells under Boards, Radius, Farthest boards and Mean."""
    boards = f"{export.total:,}"
    if export.complete:
        return [boards, str(export.radius), f"{export.farthest_count:,}", f"{export.mean:.3f}"]
    return [boards, f"partial, to depth {export.depth}", f"({export.counts[-1]:,})", ""]


def published_cell(export: Export) -> str:
    if export.is_published:
        return "agrees"
    if export.published_through is None:
        return "none to compare"
    return f"agrees to its end, depth {export.published_through}"


def second_run_cell(results: Path, entry: Entry, export: Export) -> str:
    path = results / entry.second_export
    if not path.exists():
        return "" if export.is_published else "not made"
    second = Export.read(path)
    require_same_counts(results / entry.export, second, path)
    label = "other engine" if second.engine == "general" else "on end"
    return f"[{label}]({entry.second_export})"


def table_row(results: Path, entry: Entry) -> str:
    export = Export.read(results / entry.export)
    provenance = f"[JSON]({entry.export})"
    if (results / entry.manifest).exists():
        provenance += f", [manifest]({entry.manifest})"
    cells = [
        f"[{entry.name}]({entry.bfile})",
        *figure_cells(export),
        published_cell(export),
        second_run_cell(results, entry, export),
        provenance,
    ]
    return "| " + " | ".join(cells) + " |"


def table(results: Path) -> str:
    lines = list(HEADER)
    missing = []
    for entry in all_entries():
        if (results / entry.export).exists():
            lines.append(table_row(results, entry))
        else:
            missing.append(f"`{entry.name}`")
    if missing:
        lines += ["", f"Not yet run: {', '.join(missing)}."]
    return "\n".join(lines)


def updated_readme(results: Path) -> str:
    """The text that the folder's README should have, given the exports that are in the folder."""
    readme = results / "README.md"
    if not readme.exists():
        readme = PROJECT_README
    before, _, rest = readme.read_text(encoding="utf-8").partition(TABLE_START)
    _, end, after = rest.partition(TABLE_END)
    if not end:
        raise ScriptError(
            f"{readme} does not mark the place of its table; add these two lines:\n"
            f"{TABLE_START}{TABLE_END.rstrip()}"
        )
    return f"{before}{TABLE_START}\n{table(results)}\n\n{TABLE_END}{after}"
