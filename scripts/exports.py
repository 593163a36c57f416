"""Reads the JSON summary that `puzgraph run` and `puzgraph export` write with `--format json`."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from failures import ScriptError


@dataclass(frozen=True)
class Tray:
    """A tray with its metric, and the cell of the blank's home in reading order from 0."""

    rows: int
    cols: int
    metric: str
    home: int

    def __post_init__(self) -> None:
        if self.home not in range(self.rows * self.cols):
            raise ValueError(f"the home {self.home!r} is not a cell of the tray")

    @staticmethod
    def of(puzzle: dict[str, Any] | None) -> "Tray | None":
        """The tray that the `puzzle` of a provenance describes, if it is one."""
        if puzzle is None or "tray" not in puzzle["shape"]:
            return None
        rows, cols = puzzle["shape"]["tray"]
        return Tray(rows, cols, puzzle["metric"], puzzle["home"])

    def is_like(self, other: "Tray") -> bool:
        """Whether the two differ at most in their homes."""
        return (self.rows, self.cols, self.metric) == (other.rows, other.cols, other.metric)


@dataclass(frozen=True)
class Export:
    """The fields of a summary that the scripts use. A partial run has no radius."""

    complete: bool
    depth: int
    counts: list[int]
    # For each depth, the counts by the blank's cell. A search without a blank has none.
    by_blank: list[list[int]]
    total: int
    radius: int | None
    farthest_count: int | None
    mean: float | None
    # What was searched: a puzzle, a pattern or some permutations.
    subject: object
    tray: Tray | None
    engine: str
    # The deepest layer that was compared with a published table, if there is such a table.
    published_through: int | None
    # How many layers have edges that balance. Those that were built without guards have not.
    balanced_layers: int
    sampled_depths: list[int]
    started_unix: int
    peak_disk_bytes: int
    bytes_written: int
    bytes_read: int

    def __post_init__(self) -> None:
        for count in self.counts:
            if not isinstance(count, int):
                raise ValueError(f"the count {count!r} is not a whole number")
        if self.complete and None in [self.radius, self.farthest_count, self.mean]:
            raise ValueError("it is complete, but lacks its `radius`, `farthest_count` or `mean`")
        if self.tray is not None:
            widths = [len(layer) for layer in self.by_blank]
            if widths != [self.tray.rows * self.tray.cols] * len(self.counts):
                raise ValueError("`by_blank` does not have a count for each depth and cell")

    @staticmethod
    def parse(text: bytes, source: str) -> "Export":
        """Parses a summary. `source` says where the text came from, for the error message."""
        try:
            summary = json.loads(text)
            provenance = summary["provenance"]
            return Export(
                complete=summary["complete"],
                depth=summary["depth"],
                counts=summary["counts"],
                by_blank=summary.get("by_blank") or [],
                total=int(summary["total"]),
                radius=summary.get("radius"),
                farthest_count=summary.get("farthest_count"),
                mean=summary.get("mean"),
                subject=[provenance.get(kind) for kind in ["puzzle", "pattern", "permutations"]],
                tray=Tray.of(provenance.get("puzzle")),
                engine=provenance["engine"],
                published_through=provenance["checks"].get("published_through"),
                balanced_layers=provenance["checks"].get("balanced_layers", 0),
                sampled_depths=[sample["depth"] for sample in summary.get("samples", [])],
                started_unix=provenance["started_unix"],
                peak_disk_bytes=provenance["peak_disk_bytes"],
                bytes_written=provenance["bytes_written"],
                bytes_read=provenance["bytes_read"],
            )
        except KeyError as error:
            raise ScriptError(f"{source} is not a puzgraph summary: it lacks {error}") from error
        except (ValueError, TypeError, AttributeError) as error:
            raise ScriptError(f"{source} is not a puzgraph summary: {error}") from error

    @staticmethod
    def read(path: Path) -> "Export":
        return Export.parse(path.read_bytes(), str(path))

    @property
    def is_published(self) -> bool:
        """Whether a published table covers every layer of this run."""
        return self.published_through == self.depth

    @property
    def has_guards(self) -> bool:
        """Whether every layer was guarded. The last one of a partial run cannot be balanced yet."""
        return self.balanced_layers >= self.depth + (1 if self.complete else 0)

    @property
    def has_samples(self) -> bool:
        """Whether boards were sampled at every depth."""
        return self.sampled_depths == list(range(self.depth + 1))

    def is_better_than(self, other: "Export") -> bool:
        """Whether this run has all that `other` has, and more."""
        own = [self.depth, self.has_guards, self.has_samples]
        others = [other.depth, other.has_guards, other.has_samples]
        return own != others and all(a >= b for a, b in zip(own, others, strict=True))

    def is_same_run(self, other: "Export") -> bool:
        """Whether both exports are of one run, perhaps at different stages."""
        same_search = self.subject == other.subject and self.engine == other.engine
        return same_search and self.started_unix == other.started_unix
