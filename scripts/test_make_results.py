"""Shows that `make-results --check` fails on a spoiled copy of results/.

Run it with `python3 scripts/test_make_results.py`. $PUZGRAPH names the program, as for the script.
"""

import json
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from failures import EXIT_BAD_INPUT, EXIT_COUNTS_DIFFER, EXIT_DRIFT

SCRIPTS = Path(__file__).resolve().parent


class SpoiledResults(unittest.TestCase):
    def setUp(self) -> None:
        work = tempfile.mkdtemp()
        self.addCleanup(shutil.rmtree, work)
        self.results = Path(work) / "results"
        shutil.copytree(SCRIPTS.parent / "results", self.results)
        self.path = self.results / "3x3/3x3-r1c1-single.json"
        self.summary = json.loads(self.path.read_bytes())

    def assert_check_fails(self, code: int, message: str, *options: str) -> None:
        self.path.write_text(json.dumps(self.summary), encoding="utf-8")
        command = [str(SCRIPTS / "make-results"), "--check", "--results", str(self.results)]
        outcome = subprocess.run([*command, *options], capture_output=True, text=True, check=False)
        self.assertIn(message, outcome.stderr)
        self.assertEqual(outcome.returncode, code)

    def assert_fails_without_program(self, code: int, message: str) -> None:
        """Leaves out `verify`, which might find the fault before the script's own checks do."""
        self.assert_check_fails(code, message, "--binary", str(self.results / "missing"))

    def test_a_board_counted_on_another_cell_contradicts_another_home(self) -> None:
        self.summary["by_blank"][10][0] += 1
        self.summary["by_blank"][10][2] -= 1
        self.assert_fails_without_program(EXIT_COUNTS_DIFFER, "at depth 10,")

    def test_an_export_without_samples_has_drifted(self) -> None:
        del self.summary["samples"]
        self.assert_fails_without_program(EXIT_DRIFT, "lacks sampled boards")

    def test_a_short_row_of_counts_is_named(self) -> None:
        self.summary["by_blank"][10].pop()
        self.assert_fails_without_program(EXIT_BAD_INPUT, "`by_blank` does not have")

    def test_a_count_that_is_no_number_is_named(self) -> None:
        self.summary["counts"][3] = "many"
        self.assert_fails_without_program(EXIT_BAD_INPUT, "'many'")

    def test_a_fractional_count_is_not_rounded(self) -> None:
        self.summary["counts"][0] = 1.5
        self.assert_fails_without_program(EXIT_BAD_INPUT, "the count 1.5")

    def test_a_home_outside_the_tray_is_named(self) -> None:
        self.summary["provenance"]["puzzle"]["home"] = 99
        self.assert_fails_without_program(EXIT_BAD_INPUT, "the home 99")

    def test_the_export_of_another_home_has_drifted(self) -> None:
        self.summary = json.loads(self.path.with_name("3x3-r2c2-single.json").read_bytes())
        self.assert_check_fails(EXIT_DRIFT, "is a run of another puzzle")


if __name__ == "__main__":
    unittest.main()
