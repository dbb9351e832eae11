"""Optional dependencies, and what to say when one is missing."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def needs_extra(name: str) -> Iterator[None]:
    """Put this round the import of an optional dependency, so that its absence names the extra that installs it."""
    try:
        yield
    except ImportError as error:
        hint = f'run `pip install ".[{name}]"` in a clone of restride'
        raise ImportError(f"this needs restride's {name!r} extra: {hint} ({error})", name=error.name) from error
