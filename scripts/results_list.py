"""The searches that results/ holds, and where the files of each one go."""

from dataclasses import dataclass, replace
from math import factorial
from pathlib import Path

# Trays that are searched to the end, from every home of the blank and in both metrics.
SMALL_TRAYS = [(2, 2), (2, 3), (2, 4), (3, 3), (2, 5), (2, 6), (3, 4), (2, 7)]
TORI = [(2, 2), (2, 3), (2, 4), (3, 3), (2, 5), (2, 6), (3, 4)]
# The general engine is too slow to repeat the search of a tray with more cells than this.
GENERAL_ENGINE_MAX_CELLS = 12

# The entries that histogram.svg draws.
PLOTTED = [
    "3x3-r2c2-single",
    "2x5-r1c4-single",
    "3x4-r2c3-single",
    "2x6-r1c5-single",
    "2x7-r1c6-single",
    "3x5-r2c4-single",
    "4x4-r3c3-single",
]


@dataclass(frozen=True)
class Search:
    """One call of `puzgraph run`."""

    # The puzzle and its options, separated by spaces.
    puzzle: str
    engine: str | None = None
    max_depth: int | None = None

    def arguments(self) -> list[str]:
        arguments = self.puzzle.split()
        if self.engine is not None:
            arguments += ["--engine", self.engine]
        if self.max_depth is not None:
            arguments += ["--max-depth", str(self.max_depth)]
        return arguments

    def __str__(self) -> str:
        return " ".join(["puzgraph", "run", *self.arguments()])


@dataclass(frozen=True)
class Entry:
    """One row of the index. Its paths are relative to the results folder."""

    name: str
    # Roughly how many states the search visits. The cheapest entries are run first.
    states: int
    search: Search
    # An independent search that must give the same counts, if no published table covers them.
    second_search: Search | None = None
    # A run that takes too long to repeat at will has its manifest published as a record.
    keeps_manifest: bool = False

    @property
    def folder(self) -> Path:
        return Path(self.name.split("-")[0])

    @property
    def export(self) -> Path:
        return self.folder / f"{self.name}.json"

    @property
    def second_export(self) -> Path:
        return self.folder / f"{self.name}.second.json"

    @property
    def manifest(self) -> Path:
        return self.folder / f"{self.name}.manifest.json"

    @property
    def bfile(self) -> Path:
        return self.folder / f"b{self.name}.txt"


def on_both_engines(name: str, states: int, puzzle: str) -> Entry:
    """An entry that the block engine counts and the general engine confirms."""
    search = Search(puzzle, engine="block")
    return Entry(name, states, search, replace(search, engine="general"))


def distinct_homes(rows: int, cols: int) -> list[tuple[int, int]]:
    """The homes of the blank, as (row, column), of which no two are reflections of each other.

    They fill the bottom-right quarter of the tray, and on a square one side of its diagonal.
    """
    homes = []
    for row in reversed(range(rows // 2, rows)):
        for col in reversed(range(cols // 2, cols)):
            if rows != cols or col <= row:
                homes.append((row, col))
    return homes


def tray_entry(rows: int, cols: int, row: int, col: int, metric: str) -> Entry:
    name = f"{rows}x{cols}-r{row}c{col}-{metric}"
    states = factorial(rows * cols) // 2
    puzzle = f"{rows}x{cols} --blank {row},{col} --metric {metric}"
    if rows * cols <= GENERAL_ENGINE_MAX_CELLS:
        return on_both_engines(name, states, puzzle)
    # The second search is of the transposed tray. Without --no-transpose the engine would number
    # the cells of both trays in the same order, and the two searches would be the same.
    transposed = f"{cols}x{rows} --blank {col},{row} --metric {metric}"
    return Entry(
        name, states, Search(f"{puzzle} --no-transpose"), Search(f"{transposed} --no-transpose")
    )


def all_entries() -> list[Entry]:
    """Every entry, in the order of the index."""
    entries = []
    for rows, cols in SMALL_TRAYS:
        for row, col in distinct_homes(rows, cols):
            for metric in ["single", "multi"]:
                entries.append(tray_entry(rows, cols, row, col, metric))
    entries += [
        Entry("3x5-r2c4-single", factorial(15) // 2, Search("3x5"), keeps_manifest=True),
        Entry(
            "3x5-r1c2-single", factorial(15) // 2, Search("3x5 --blank 1,2"), keeps_manifest=True
        ),
        Entry("4x4-r3c3-single", 375 * 10**9, Search("4x4", max_depth=42), keeps_manifest=True),
        Entry("6x6-r5c5-single", 11 * 10**8, Search("6x6", max_depth=23)),
    ]
    for rows, cols in TORI:
        size = f"{rows}x{cols}"
        states = factorial(rows * cols)
        entries.append(on_both_engines(f"torus-{size}-single", states, f"torus:{size}"))
    entries += [
        on_both_engines("theta0", factorial(7), "theta0"),
        Entry("15+4", 5 * 10**8, Search("15+4", max_depth=27)),
    ]
    return entries
