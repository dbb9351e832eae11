"""The words of one of NumPy's bit generators. We run a Mersenne Twister ourselves, in vectors, on NumPy's own state."""

from typing import NamedTuple

from ..addresses import move
from ..flow import Variable, loop, loop_while, when
from ..native import emitted
from ..order.keys import in_vectors
from ..simd import Integer, Lanes

KEY_WORDS = 624
TWISTER_BYTES = 4 * (KEY_WORDS + 1)  # the key, and then how much of it has been used
CHUNK = 1024  # words that are drawn at once

_FAR = 397


class Bitgen(NamedTuple):
    """The start of `bitgen_t`, which is part of NumPy's public C interface."""

    state: int
    next_64: int
    next_32: int


class Words:
    """Draws words of so many `bits` from a `state`, a chunk at a time. Only a twister's state may be a copy."""

    def __init__(self, generator: Integer, state: Integer, bits: int, is_twister: bool) -> None:
        self._generator, self._state, self._bits, self._is_twister = generator, state, bits, is_twister
        self._chunk = state.reserve(CHUNK * bits // 8)

    def draw(self, count: Integer) -> None:
        if self._is_twister:
            _advance(self._state, count * (self._bits // 32), self._chunk)
            return
        functions = self._generator.record(Bitgen)
        for at in loop(count):
            word = (functions.next_64 if self._bits == 64 else functions.next_32).call(self._state)
            (self._chunk + at * (self._bits // 8)).store(word.as_lane().to(f"u{self._bits}"))

    def read(self, at: Integer, count: int) -> Lanes:
        """Of the last chunk. In a word of 64 bits, the twister's first 32 are the high ones."""
        halves = (self._chunk + at * (self._bits // 8)).load("u32", count * self._bits // 32)
        is_swapped = self._bits == 64 and self._is_twister
        return (halves.pick(lane ^ 1 for lane in range(2 * count)) if is_swapped else halves).view(f"u{self._bits}")


def _advance(key: Integer, count: Integer, target: Integer | None) -> None:
    """Use so many words of a twister, and write them if there is a target."""
    counter = key + 4 * KEY_WORDS
    used, done = Variable(counter.load("u32", 1).to("i64").lane(0).at_most(KEY_WORDS)), Variable(count.like(0))
    for _ in loop_while(lambda: done.value < count, count):
        with when(used.value.equals(KEY_WORDS)):
            _twist(key)
            used.value = count.like(0)
        taken = (count - done.value).at_most(count.like(KEY_WORDS) - used.value)
        if target is not None:
            source, to = key + used.value * 4, target + done.value * 4
            for at, lanes in in_vectors(taken):
                (to + at * 4).store(_tempered((source + at * 4).load("u32", lanes)))
        used.value += taken
        done.value += taken
    counter.store(used.value.as_lane().to("u32"))


def _twist(key: Integer) -> None:
    """A new word needs only the old one, the next and a far one, so neighbours do not wait for each other."""
    wraps = KEY_WORDS - _FAR
    for start, stop, following, far in (
        (0, wraps, 1, _FAR),
        (wraps, KEY_WORDS - 1, 1, -wraps),
        (KEY_WORDS - 1, KEY_WORDS, 1 - KEY_WORDS, -wraps),
    ):
        for at, lanes in in_vectors(key.like(stop), start):
            own, after, distant = ((key + (at + step) * 4).load("u32", lanes) for step in (0, following, far))
            mixed = own & 0x80000000 | after & 0x7FFFFFFF
            (key + at * 4).store(distant ^ mixed >> 1 ^ (after << 31).signed_shift(31) & 0x9908B0DF)


def _tempered(words: Lanes) -> Lanes:
    words ^= words >> 11
    words ^= words << 7 & 0x9D2C5680
    words ^= words << 15 & 0xEFC60000
    return words ^ words >> 18


class Skipping(NamedTuple):
    """Leave a copy of a twister in each place of `copies`, and after each skip `piece` words of 32 bits."""

    generator: int
    copies: int
    total: int
    piece: int


@emitted
def skipper(*, _program: Integer, frame: Integer, _scratch: Integer, _first: Integer, _last: Integer) -> None:
    """Skipping takes a fraction of the time of drawing, so threads can start in the middle of the stream."""
    job = frame.record(Skipping)
    key = job.generator.record(Bitgen).state
    for index in loop(job.total):
        move(job.copies + index * TWISTER_BYTES, key, key.like(TWISTER_BYTES), key.like(0))
        _advance(key, job.piece, None)
