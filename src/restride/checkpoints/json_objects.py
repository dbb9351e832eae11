"""The JSON of a safetensors header or of an index."""

import json
import reprlib
from collections import Counter
from typing import Any


def parse_object(text: bytes, subject: str, encoding: str | None = None) -> dict[str, Any]:
    """A `ValueError` says what is wrong with `subject`. Without an `encoding`, any of Unicode's is read."""
    try:
        fields = json.loads(text.decode(encoding) if encoding else text, object_pairs_hook=_without_repeats)
    except RecursionError:
        raise ValueError(f"{subject} nests too deeply") from None
    except ValueError as error:
        raise ValueError(f"{subject} is not valid JSON: {error}") from None
    if not isinstance(fields, dict):
        raise ValueError(f"{subject} must be a JSON object, got {reprlib.repr(fields)}")
    return fields


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(fields := dict(pairs)) < len(pairs):
        ((name, _),) = Counter(name for name, _ in pairs).most_common(1)
        raise ValueError(f"the name {name!r:.200} appears twice")
    return fields
