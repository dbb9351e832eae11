"""The objects of Python's own library that a pickle may build."""

from argparse import Namespace
from collections import Counter, OrderedDict, defaultdict
from collections.abc import Callable
from typing import Any

from ...support.errors import PACKAGE
from .placeholder import Placeholder
from .vocabulary import WORD, Budget, Vocabulary, as_text, expect, name_of

_PLAIN_TYPES = bool, int, float, complex, str, bytes, tuple, list, set, frozenset, dict, OrderedDict, Counter
_FACTORIES: dict[str | None, Callable[[], Any]] = {
    **{f"{kind.__module__}.{kind.__name__}": kind for kind in _PLAIN_TYPES},
    **{"builtins.long": int, "builtins.unicode": str},  # noqa: PIE800  (protocol 2 keeps Python 2's names)
}


def python_vocabulary(budget: Budget) -> Vocabulary:
    def hashed(kind: type[Any], keys: Any) -> Any:
        budget.pay_for_keys(expect(kind, keys))
        return keys

    def ordered_dict(pairs: Any = None) -> OrderedDict[Any, Any]:
        """Python 2 passes the items, each as a list."""
        pairs = [] if pairs is None else pairs
        budget.spend(WORD * len(expect(list, pairs)))
        if any(type(pair) not in (list, tuple) for pair in pairs):
            raise TypeError("expected a list of pairs")
        budget.pay_for_keys([key for key, _ in pairs])
        return OrderedDict(pairs)

    constructors: dict[str, Callable[..., Any]] = {
        "argparse.Namespace": lambda: Namespace(),
        "collections.OrderedDict": ordered_dict,
        "collections.Counter": lambda counts: Counter(hashed(dict, counts)),
        "collections.defaultdict": lambda factory=None: defaultdict(_FACTORIES.get(name_of(factory))),
        "builtins.set": lambda members: set(hashed(list, members)),
        "builtins.frozenset": lambda members: frozenset(hashed(list, members)),
        "builtins.complex": lambda real, imag: complex(expect(float, real), expect(float, imag)),
        "builtins.bytes": lambda: b"",
        "builtins.bytearray": _bytearray,
        "_codecs.encode": _latin1,
    }
    finishers = {f"{PACKAGE}.Placeholder": _saved_placeholder}
    return Vocabulary(constructors=constructors, finishers=finishers, tokens=frozenset(filter(None, _FACTORIES)))


def _bytearray(data: object = b"", encoding: object = None) -> bytearray:
    return bytearray(expect(bytes, data) if encoding is None else _latin1(data, encoding))


def _latin1(text: object, encoding: object) -> bytes:
    """Protocol 2 spells bytes as encoded text."""
    if as_text(encoding) not in ("latin1", "latin-1"):
        raise TypeError("bytes must be encoded as latin1")
    return expect(str, text).encode("latin1")


def _saved_placeholder(empty: Placeholder, fields: Any) -> Placeholder:
    """Filled in place, since its own state may refer to it."""
    match fields:
        case {"name": str(), "args": tuple() | None, "kwargs": dict(), "state": _, "items": list(), "entries": dict()}:
            vars(empty).update({name: fields[name] for name in vars(empty)})
            return empty
    raise TypeError("expected the fields of a placeholder")
