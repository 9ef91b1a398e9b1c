"""The command line: arguments and messages."""

import sys
from pathlib import Path

from cyclopts import App

from ledgertrace.errors import InputError

app = App(name="ledgertrace")


@app.command
def scan(*files: Path, out: Path) -> None:
    """Test exports."""
    from ledgertrace.scan import scan

    result = scan(*files)
    result.write(out)
    for finding in result.findings:
        print(finding)


def main() -> None:
    try:
        app()
    except InputError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
