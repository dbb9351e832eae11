"""`python -m restride.warm [command ...]` compiles kernels into the installed package, where every user finds them.

It makes those that nearly all programs need, and then runs the command, if one is given, to make those that it uses.
"""

import os
import subprocess
import sys

from .kernels.cache import WARMED, WARMING
from .ops.creation.constants import ones


def _warm(command: list[str]) -> int:
    if command and command[0].startswith("-"):
        sys.exit(__doc__)
    if not os.access(WARMED if WARMED.exists() else WARMED.parent, os.W_OK):
        sys.exit(f"restride.warm: cannot write to {WARMED}; run it as the user who installed restride")
    os.environ[WARMING] = "1"
    for side in 30, 3000:  # a large pass is launched in another way
        ones(side).view(1, side).expand(side, side).clone()
    try:
        return subprocess.call(command) if command else 0
    except OSError as error:
        sys.exit(f"restride.warm: cannot run {command[0]}: {error.strerror}")
    finally:
        for path in WARMED, *WARMED.rglob("*"):  # whatever the umask
            path.chmod(0o755 if path.is_dir() else 0o644)


if __name__ == "__main__":
    sys.exit(_warm(sys.argv[1:]))
