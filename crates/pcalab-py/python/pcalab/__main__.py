"""The `pcalab` command."""

import signal
import sys

from ._core import command


def main() -> None:
    # Python's own handler would wait for the command to end.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(command(["pcalab", *sys.argv[1:]]))


if __name__ == "__main__":
    main()
