"""Sorting words. A word holds the leading bits of an item's key, and under them its position in the line.

Words start in the order of their positions and every step is stable, so ties keep that order.
"""

from ..flow import Variable, cases, loop, loop_while, unrolled, when
from ..native import emitted
from ..simd import Integer
from .keys import Extremes, as_bits, in_vectors

_MOST_INSERTED = 16
_WIDEST_DIGIT = 11  # bits; the counts, and the ends of as many runs, stay cached


@emitted
def word_sorter(*, words: Integer, count: Integer, spare: Integer, position_bits: Integer) -> None:
    """`spare` has room for as many words, of which there is at least one."""
    extremes, descents = Extremes(words.load("i64", 1)), Variable(count.like(0))
    for at, lanes in in_vectors(count, 1):
        these = (words + at * 8).load("i64", lanes)
        extremes.see(these)
        descents.value |= as_bits(these < (words + at * 8 - 8).load("i64", lanes))
    with when(descents.value):
        for are_few in cases(count <= _MOST_INSERTED):
            if are_few:
                _insert(words, count)
            else:
                least, greatest = (word >> position_bits for word in extremes.both())
                bits = (greatest - least).bit_length().at_least(1).at_most(count.like(64) - position_bits)
                _by_digits(words, count, spare, least << position_bits, position_bits, bits)


def _insert(words: Integer, count: Integer) -> None:
    """Each word sinks through all before it, which costs less than a branch that cannot be predicted."""
    for taken in loop(count, start=1):
        word = Variable(words.entry(taken))
        for back in loop(taken):
            earlier = words.entry(taken - back - 1)
            words.set_entry(taken - back, earlier.at_least(word.value))
            word.value = earlier.at_most(word.value)
        words.set_entry(0, word.value)


def _by_digits(words: Integer, count: Integer, spare: Integer, base: Integer, lowest: Integer, bits: Integer) -> None:
    """A radix sort on so many `bits` of `word - base`, from the `lowest` up."""
    widest = count.bit_length().at_most(_WIDEST_DIGIT)
    passes = (bits + widest - 1) // widest
    width = (bits + passes - 1) // passes
    digits, table = count.like(1) << width, count.reserve(8 << _WIDEST_DIGIT)
    source, target, shift = Variable(words), Variable(spare), Variable(lowest)

    def slot_of(word: Integer) -> Integer:
        return table + (word - base >> shift.value & digits - 1) * 8

    for _ in loop_while(lambda: shift.value < lowest + bits, count):
        for digit in loop(digits, 8):
            (table + digit * 8).store(count.constants("i64", [0] * 8))
        for at in unrolled(count, 4):
            slot = slot_of(source.value.entry(at))
            slot.set_entry(0, slot.entry(0) + 8)
        end = Variable(target.value)
        for digit in loop(digits):
            start, end.value = end.value, end.value + table.entry(digit)
            table.set_entry(digit, start)
        for at in unrolled(count, 4):
            slot = slot_of(word := source.value.entry(at))
            place = slot.entry(0)
            slot.set_entry(0, place + 8)
            place.set_entry(0, word)
        source.value, target.value, shift.value = target.value, source.value, shift.value + width
    with when(source.value.differs(words)):
        for at, lanes in in_vectors(count):
            (words + at * 8).store((spare + at * 8).load("i64", lanes))
