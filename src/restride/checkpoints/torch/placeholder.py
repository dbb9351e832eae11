"""What `load` gives for an object that it does not rebuild."""

import reprlib
from dataclasses import dataclass, field
from typing import Any


@dataclass(eq=False, repr=False)
class Placeholder:
    """What a checkpoint says of an object that `load` does not rebuild. It is plain data, and nothing is imported.

    `name` is the class or function. `args` and `kwargs` are what it would be called with; `args` is `None` where the
    file only names it. `state` is most often the dict of the object's attributes. `items` and `entries` are its
    contents, if it is a list or a dict.
    """

    name: str
    args: tuple[Any, ...] | None = None
    kwargs: dict[str, Any] = field(default_factory=dict)
    state: Any = None
    items: list[Any] = field(default_factory=list)
    entries: dict[Any, Any] = field(default_factory=dict)

    @reprlib.recursive_repr()
    def __repr__(self) -> str:
        shown = [
            f", {name}={value!r}"
            for name, value in vars(self).items()
            if (value is not None if name == "state" else name != "name" and value)
        ]
        return f"Placeholder({self.name!r}{''.join(shown)})"
