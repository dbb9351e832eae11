"""Calling several kernels on one block of a pass before the next, so that what lies between them stays in the cache.

Each word of their frames starts from a word of the pass's own frame, and moves by a table along each axis of blocks.
"""

from typing import NamedTuple

from .flow import Variable, loop
from .native import emitted
from .simd import Integer

NOTHING, SCRATCH = -2, -1
"""What a word may start from, other than the frame's words."""


class Blocks(NamedTuple):
    word_count: int
    origins: int
    axis_count: int
    axes: int  # innermost first
    call_count: int
    calls: int
    words: int  # two offsets in scratch memory: of the calls' frames, and of what they may use as their own scratch
    room: int


class Origin(NamedTuple):
    base: int
    offset: int


class BlockAxis(NamedTuple):
    steps: int
    moves: int  # for each step, what it adds to each word


class Call(NamedTuple):
    """Its words are its program, its count of units, and then its frame."""

    kernel: int
    first_word: int


@emitted
def block_runner(*, program: Integer, frame: Integer, scratch: Integer, first: Integer, last: Integer) -> None:
    blocks = program.record(Blocks)
    words = scratch + blocks.words
    for block in loop(last, start=first):
        for word in loop(blocks.word_count):
            base, offset = blocks.origins.record(Origin, word)
            start = (
                frame.entry(base.at_least(0)).replace(base.equals(SCRATCH), scratch).replace(base.equals(NOTHING), 0)
            )
            words.set_entry(word, start + offset)
        rest = Variable(block)
        for axis in loop(blocks.axis_count):
            steps, moves = blocks.axes.record(BlockAxis, axis)
            rest.value, step = divmod(rest.value, steps)
            for word in loop(blocks.word_count):
                words.set_entry(word, words.entry(word) + moves.entry(step * blocks.word_count + word))
        for index in loop(blocks.call_count):
            call = blocks.calls.record(Call, index)
            own = words + call.first_word * 8
            call.kernel.call(own.entry(0), own + 2 * 8, scratch + blocks.room, 0, own.entry(1))
