"""The quintain command."""

import os
import signal
import subprocess
import sys

from ._bridge import find_binary
from ._errors import QuintainError


def main() -> None:
    """Runs the Go binary with this process's arguments."""
    try:
        command = [find_binary(), *sys.argv[1:]]
    except QuintainError as error:
        print(f"quintain: {error}", file=sys.stderr)
        sys.exit(2)
    os.environ.setdefault("QUINTAIN_PYTHON", sys.executable)  # submissions get this environment's packages
    if os.name != "nt":
        os.execv(command[0], command)
    signal.signal(signal.SIGINT, lambda *_: None)  # the child gets Ctrl-C too, and finishes its report
    sys.exit(subprocess.call(command))


if __name__ == "__main__":
    main()
