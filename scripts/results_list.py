"""The searches that results/ holds, and where the files of each one go."""

import shlex
from dataclasses import dataclass, replace
from math import factorial
from pathlib import Path

# Trays that are searched to the end, from every home of the blank and in both metrics.
SMALL_TRAYS = [(2, 2), (2, 3), (2, 4), (3, 3), (2, 5), (2, 6), (3, 4), (2, 7)]
TORI = [(2, 2), (2, 3), (2, 4), (3, 3), (2, 5), (2, 6), (3, 4)]
# The general engine is too slow to repeat the search of a tray with more cells than this.
GENERAL_ENGINE_MAX_CELLS = 12
# This is the only home of 3x5 for which we found a published table.
CORNER_OF_3X5 = (2, 4)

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
        return shlex.join(["puzgraph", "run", *self.arguments()])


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
    # What is searched, in words, where the name does not say it.
    title: str | None = None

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


def large_tray_entry(row: int, col: int) -> Entry:
    search = Search(f"3x5 --blank {row},{col}")
    return Entry(f"3x5-r{row}c{col}-single", factorial(15) // 2, search, keeps_manifest=True)


def swaps(first: int, last: int) -> str:
    """The generator that exchanges the places from `first` to `last` in pairs, in cycles."""
    return "".join(f"({place},{place + 1})" for place in range(first, last, 2))


def rapaport_m1(items: int) -> str:
    """Each generator exchanges the first few pairs of neighbours, from place 1 or place 2 on."""
    generators = [swaps(first, last) for first in [1, 2] for last in range(first + 1, items + 1, 2)]
    return f"perm:{','.join(generators)}"


def rapaport_m2(items: int) -> str:
    """The generators exchange the first pair, all pairs, and all pairs from the second place on."""
    return f"perm:{swaps(1, 2)},{swaps(1, items)},{swaps(2, items)}"


def cayley_entry(name: str, title: str, puzzle: str, states: int) -> Entry:
    return Entry(f"cayley-{name}", states, Search(puzzle), title=title)


def pattern_entry(tiles: str) -> Entry:
    name = f"pattern-5x5-{tiles.replace(',', '-')}"
    search = Search(f"5x5 --tiles {tiles} --additive")
    return Entry(name, 2 * 10**8, search, title=f"5x5, additive pattern {tiles}")


def new_entries() -> list[Entry]:
    """The large searches for which we found no published table."""
    other_homes = [home for home in distinct_homes(3, 5) if home != CORNER_OF_3X5]
    topspin = cayley_entry("topspin-15-4", "TopSpin 15,4", "topspin:15,4", factorial(15) // 2)
    return [
        *[large_tray_entry(row, col) for row, col in other_homes],
        Entry("torus-2x7-single", factorial(14), Search("torus:2x7")),
        cayley_entry("cyclic-coxeter-14", "cyclic Coxeter, 14", "cyclic-coxeter:14", factorial(14)),
        replace(topspin, keeps_manifest=True),
        cayley_entry("rapaport-m1-13", "Rapaport's M1, 13", rapaport_m1(13), factorial(13)),
        cayley_entry("rapaport-m2-14", "Rapaport's M2, 14", rapaport_m2(14), factorial(14)),
        pattern_entry("1,2,3,6,7,8"),
        pattern_entry("13,14,15,19,20,24"),
        Entry("15+4", 5 * 10**8, Search("15+4", max_depth=27)),
    ]


def known_entries() -> list[Entry]:
    """The large searches that others have made too, at least in part."""
    return [
        large_tray_entry(*CORNER_OF_3X5),
        Entry("4x4-r3c3-single", 530 * 10**9, Search("4x4", max_depth=43), keeps_manifest=True),
        Entry("6x6-r5c5-single", 11 * 10**8, Search("6x6", max_depth=23)),
    ]


def small_entries() -> list[Entry]:
    """The trays of up to 14 cells, and the small tori and graphs."""
    entries = []
    for rows, cols in SMALL_TRAYS:
        for row, col in distinct_homes(rows, cols):
            for metric in ["single", "multi"]:
                entries.append(tray_entry(rows, cols, row, col, metric))
    for rows, cols in TORI:
        size = f"{rows}x{cols}"
        states = factorial(rows * cols)
        entries.append(on_both_engines(f"torus-{size}-single", states, f"torus:{size}"))
    entries.append(on_both_engines("theta0", factorial(7), "theta0"))
    return entries


def all_entries() -> list[Entry]:
    return new_entries() + known_entries() + small_entries()
