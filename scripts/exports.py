"""Reads the JSON summary that `puzgraph run` and `puzgraph export` write with `--format json`."""

import json
from dataclasses import dataclass
from pathlib import Path

from failures import ScriptError


@dataclass(frozen=True)
class Export:
    """The fields of a summary that the scripts use. A partial run has no radius."""

    complete: bool
    depth: int
    counts: list[int]
    total: int
    radius: int | None
    farthest_count: int | None
    mean: float | None
    puzzle: object
    engine: str
    # The deepest layer that was compared with a published table, if there is such a table.
    published_through: int | None
    peak_disk_bytes: int
    bytes_written: int
    bytes_read: int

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
                total=int(summary["total"]),
                radius=summary.get("radius"),
                farthest_count=summary.get("farthest_count"),
                mean=summary.get("mean"),
                puzzle=provenance["puzzle"],
                engine=provenance["engine"],
                published_through=provenance["checks"].get("published_through"),
                peak_disk_bytes=provenance["peak_disk_bytes"],
                bytes_written=provenance["bytes_written"],
                bytes_read=provenance["bytes_read"],
            )
        except KeyError as error:
            raise ScriptError(f"{source} is not a puzgraph summary: it lacks {error}") from error
        except (ValueError, TypeError) as error:
            raise ScriptError(f"{source} is not a puzgraph summary: {error}") from error

    @staticmethod
    def read(path: Path) -> "Export":
        return Export.parse(path.read_bytes(), str(path))

    @property
    def is_published(self) -> bool:
        """Whether a published table covers every layer of this run."""
        return self.published_through == self.depth
