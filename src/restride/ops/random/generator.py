"""NumPy's generator with the methods, the stream and the states of PyTorch's."""

from __future__ import annotations

import copy
import math
import secrets
from typing import TYPE_CHECKING, Any, Self, SupportsInt

import numpy as np

from ... import dtypes, engine
from ...base import TensorBase
from ...interop.numpy_views import Array, as_array
from ...kernels.random.words import KEY_WORDS
from ...scope import CPU, DeviceLike, check_placement
from ...support.errors import refusal
from ..values.numpy_arithmetic import as_result

if TYPE_CHECKING:
    from ...tensor_class import Tensor

_FIRST_SEED = 67280421310721  # PyTorch's too
_SEEDING_FACTOR = 1812433253

_STATE = np.dtype(
    {
        "names": ["seed", "left", "is_seeded", "used", "key", "spare", "has_spare"],
        "formats": ["<u8", "<i4", "<i4", "<u8", ("<u8", KEY_WORDS), "<f8", "<i4"],
        "offsets": [0, 8, 12, 16, 24, 5024, 5040],
        "itemsize": 5056,
    }
)
"""The fields of PyTorch's state that its draws use. `left` is one more than the words of the key that are unused."""


class Generator(np.random.Generator):
    """A stream of random numbers for `generator=`, the same as PyTorch's. It is a `numpy.random.Generator` too.

    >>> restride.randint(100, (3,), generator=restride.Generator().manual_seed(7)).tolist()
    [15, 92, 21]
    """

    device = CPU
    _seed = _FIRST_SEED
    _children = 0  # the forks since its state was set, which a `Stream` counts
    _spawned = 0

    def __init__(self, device: DeviceLike | np.random.BitGenerator | None = None) -> None:
        if isinstance(device, np.random.BitGenerator):  # how NumPy's `spawn` and a pickle call it
            self._take(device)
        else:
            check_placement(device)
            self._take(np.random.MT19937(_FIRST_SEED))
            self.manual_seed(_FIRST_SEED)

    def _take(self, bits: np.random.BitGenerator) -> None:
        super().__init__(bits)
        self._words = engine.WordSource(bits)

    def _twister(self) -> engine.WordSource:
        if not self._words.is_twister:
            self._take(np.random.MT19937(_FIRST_SEED))
        return self._words

    def _restart(self, key: Array, used: int = KEY_WORDS, spare: float = math.nan) -> None:
        state: Any = {"bit_generator": "MT19937", "state": {"key": key.tolist(), "pos": used}}
        with (words := self._twister()).lock:
            self.bit_generator.state, words.spare[0], self._children = state, spare, 0

    def manual_seed(self, seed: SupportsInt) -> Self:
        """Start the stream anew from `seed`. As in PyTorch, only its low 32 bits matter."""
        if not -(2**63) <= (seed := int(seed)) < 2**64:
            raise refusal(ValueError, f"a seed must fit 64 bits, got {seed}")
        words = self._twister()
        np.random.RandomState(self.bit_generator).seed(seed % 2**32)  # NumPy's old way to seed is PyTorch's
        words.spare[0], self._seed, self._children, self._spawned = math.nan, seed % 2**64, 0, 0
        return self

    def spawn(self, n_children: int) -> list[np.random.Generator]:
        """Independent generators, as in NumPy. They follow from the last seed."""
        if self.bit_generator.seed_seq is not None:
            return super().spawn(n_children)
        sequence = np.random.SeedSequence(self._seed, n_children_spawned=self._spawned)
        self._spawned += n_children
        return [type(self)(np.random.MT19937(child)) for child in sequence.spawn(n_children)]

    def clone_state(self) -> Self:
        """Another generator that goes on from here by itself."""
        return copy.deepcopy(self)

    __copy__ = clone_state

    def seed(self) -> int:
        """Start anew from a seed that the system chooses, and return it."""
        return self.manual_seed(secrets.randbits(64)).initial_seed()

    def initial_seed(self) -> int:
        """The last seed."""
        return self._seed

    def get_state(self) -> Tensor:
        """The bytes from which `set_state` resumes this stream, here or in PyTorch."""
        if not self._words.is_twister:
            kind = type(self.bit_generator).__name__
            raise refusal(RuntimeError, f"PyTorch's states hold an MT19937, got a {kind}; pickle it, or seed it anew")
        with self._words.lock:
            twister, (spare,) = self.bit_generator.state["state"], self._words.spare
        key, used, has_spare = twister["key"], twister["pos"], not math.isnan(spare)
        is_fresh = used == KEY_WORDS and key[1] == (_SEEDING_FACTOR * int(key[0] ^ key[0] >> 30) + 1) % 2**32
        state = np.zeros(1, _STATE)
        fields = self._seed, KEY_WORDS + 1 - used, 1, 0 if is_fresh else used, key, spare if has_spare else 0, has_spare
        for name, value in zip(_STATE.names or (), fields):
            state[name] = value
        return as_result(TensorBase._plain_class, state.view(np.uint8), dtypes.uint8)

    def set_state(self, new_state: TensorBase) -> Self:
        """Resume from what `get_state` gave, here or in PyTorch."""
        if not isinstance(new_state, TensorBase) or new_state._dtype is not dtypes.uint8:
            given = new_state._dtype if isinstance(new_state, TensorBase) else type(new_state).__name__
            raise refusal(TypeError, f"a state is a tensor of {dtypes.uint8}, got {given}")
        if new_state.nbytes != _STATE.itemsize:
            raise refusal(RuntimeError, f"a state of the CPU has {_STATE.itemsize} bytes, got {new_state.nbytes}")
        (state,) = np.frombuffer(as_array(new_state).tobytes(), _STATE)
        used = KEY_WORDS + 1 - int(state["left"])
        if not (state["is_seeded"] and 0 < used <= KEY_WORDS and used in (state["used"], KEY_WORDS)):
            counters = ", ".join(f"{name} = {state[name]}" for name in ("is_seeded", "left", "used"))
            raise refusal(RuntimeError, f"these bytes are no state of a Mersenne Twister: {counters}")
        self._restart(state["key"].astype(np.uint32), used, state["spare"] if state["has_spare"] else math.nan)
        self._seed = int(state["seed"])
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        attributes = {name: value for name, value in vars(self).items() if name != "_words"}
        return type(self), (self.bit_generator,), attributes | {"_spare": self._words.spare[0]}

    def __setstate__(self, state: dict[str, Any]) -> None:  # type: ignore[override]
        vars(self).update(state)
        self._words.spare[0] = vars(self).pop("_spare", math.nan)
