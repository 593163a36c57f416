"""Compares the searches of one tray from different homes of the blank.

A sequence of moves that takes the blank from cell A to cell B can be played backwards, and then
takes it from B to A. So at every depth, the search from A finds as many boards with the blank on B
as the search from B finds with the blank on A. The runs from the other homes thus check all counts
of a run by the blank's cell, except those for its own home and the reflections of that.
"""

from itertools import zip_longest
from pathlib import Path

from exports import Export, Tray
from failures import EXIT_COUNTS_DIFFER, ScriptError
from results_list import all_entries


def symmetries(tray: Tray) -> list[list[int]]:
    """The reflections and rotations of a tray. Each lists the images of all cells."""
    cells = [divmod(cell, tray.cols) for cell in range(tray.rows * tray.cols)]
    images = [
        cells,
        [(tray.rows - 1 - row, col) for row, col in cells],
        [(row, tray.cols - 1 - col) for row, col in cells],
        [(tray.rows - 1 - row, tray.cols - 1 - col) for row, col in cells],
    ]
    if tray.rows == tray.cols:
        images += [[(col, row) for row, col in image] for image in images]
    return [[row * tray.cols + col for row, col in image] for image in images]


def differing_depths(first: Export, second: Export) -> list[int]:
    """The depths at which two runs contradict each other.

    Only complete runs of one tray in one metric can do so.
    """
    if first.tray is None or second.tray is None or not first.tray.is_like(second.tray):
        return []
    if not first.complete or not second.complete:
        return []
    depths = set()
    for image in symmetries(first.tray):
        # A way from the first home to the image of the second becomes, under the inverse of the
        # symmetry, a way to the second home itself. `image.index` is that inverse.
        there = [layer[image[second.tray.home]] for layer in first.by_blank]
        back = [layer[image.index(first.tray.home)] for layer in second.by_blank]
        for depth, (one, other) in enumerate(zip_longest(there, back, fillvalue=0)):
            if one != other:
                depths.add(depth)
    return sorted(depths)


def stored_exports(results: Path) -> dict[Path, Export]:
    """The exports of the entries that the folder has."""
    paths = [results / entry.export for entry in all_entries()]
    return {path: Export.read(path) for path in paths if path.exists()}


def require_agreeing_homes(export: Export, source: Path, others: dict[Path, Export]) -> None:
    """Fails if `export`, which came from `source`, contradicts a run from another home."""
    for path, other in others.items():
        depths = differing_depths(export, other)
        if depths:
            raise ScriptError(
                f"at depth {depths[0]}, {source} and {path} differ in the number of boards with "
                "the blank on each other's home, so one is wrong; repeat both runs",
                EXIT_COUNTS_DIFFER,
            )
