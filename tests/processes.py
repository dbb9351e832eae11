"""Scripts run in a new interpreter."""

import os
import subprocess
import sys
import textwrap


def start(script, **environment):
    command = [sys.executable, "-c", textwrap.dedent(script)]
    variables = os.environ | {name: str(value) for name, value in environment.items()}
    return subprocess.Popen(command, env=variables, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def finish(process):
    """What the process printed. It must end, and end well."""
    try:
        output, errors = process.communicate(timeout=180)
    finally:
        process.kill()
    assert process.returncode == 0, errors
    assert "Traceback" not in errors, errors
    return output.strip()


def run(script, **environment):
    return finish(start(script, **environment))
