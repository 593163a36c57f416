"""Compares the searches of one tray from different homes of the blank.

A sequence of moves that takes the blank from cell A to cell B can be played backwards, and then
takes it from B to A. So at every depth, the search from A finds as many boards with the blank on B
as the search from B finds with the blank on A. Most counts of a run can thus be found again in the
runs from the other homes, which share no layer with it.
"""

from itertools import combinations, zip_longest
from pathlib import Path

from exports import Export, Tray


def reflections(tray: Tray) -> list[list[int]]:
    """The symmetries of a tray, the identity among them. Each lists the images of all cells."""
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


def counts_with_blank_on(export: Export, cell: int) -> list[int]:
    return [layer[cell] for layer in export.by_blank]


def first_differing_depth(first: Export, second: Export) -> int | None:
    """Compares two complete runs. Those that are not of one tray and metric have no difference."""
    if first.tray is None or second.tray is None or not first.tray.is_like(second.tray):
        return None
    depths = []
    for image in reflections(first.tray):
        # The second run, reflected, is the run from the image of its home.
        there = counts_with_blank_on(first, image[second.tray.home])
        back = counts_with_blank_on(second, image.index(first.tray.home))
        pairs = enumerate(zip_longest(there, back, fillvalue=0))
        depths += [depth for depth, (one, other) in pairs if one != other]
    return min(depths, default=None)


def disagreements_between_homes(paths: list[Path]) -> list[str]:
    """One sentence for each pair of these exports that cannot both be right."""
    exports = {path: Export.read(path) for path in paths}
    complete = [path for path in paths if exports[path].complete]
    problems = []
    for first, second in combinations(complete, 2):
        depth = first_differing_depth(exports[first], exports[second])
        if depth is not None:
            problems.append(
                f"at depth {depth}, {first} and {second} differ in the number of boards with the "
                "blank on each other's home, so one is wrong; repeat both runs"
            )
    return problems
