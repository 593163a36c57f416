"""How the Python scripts report a failure: one message and an exit code, with no traceback."""

import sys
from collections.abc import Callable
from pathlib import Path

EXIT_DRIFT = 1
EXIT_BAD_INPUT = 2
EXIT_COUNTS_DIFFER = 3
EXIT_INTERRUPTED = 130


class ScriptError(Exception):
    """A failure whose message is written for the user."""

    def __init__(self, message: str, exit_code: int = EXIT_BAD_INPUT) -> None:
        super().__init__(message)
        self.exit_code = exit_code


def report(message: str) -> None:
    """Prints a message on standard error, after the name of the script."""
    print(f"{Path(sys.argv[0]).name}: {message}", file=sys.stderr)


def run_script(main: Callable[[], None]) -> None:
    try:
        main()
    except ScriptError as error:
        report(str(error))
        sys.exit(error.exit_code)
    except OSError as error:
        report(str(error))
        sys.exit(EXIT_BAD_INPUT)
    except KeyboardInterrupt:
        sys.exit(EXIT_INTERRUPTED)
