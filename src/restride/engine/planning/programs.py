"""Writing out the steps of a route as a program for the walk (`kernels/program.py`)."""

from collections.abc import Sequence

from ...kernels.program import ONE, SHARES, ZERO, Access, Formula, Header, Loop, OffsetTable, Spread, Stage, lay_out
from ...kernels.walk import walk
from .axes import Offsets, volume
from .measures import Extent, GeometryWord, Measure, Padded, Sum, Unknown, most
from .plan import Launch, Tables
from .route import Step
from .tasks import Task
from .tiles import Sweep

PREFETCHED_BYTES = 1 << 20  # a smaller pass is likely in the cache already


class ProgramWriter:
    """One launch of the walk, whose loops are these `sweeps`, for a task over a geometry of so many `axes`."""

    def __init__(self, tables: Tables, axes: int, task: Task, sweeps: Sequence[Sweep]) -> None:
        self._tables, self._operands, self._sweeps = tables, len(task.units), sweeps
        self._is_in_block = task.is_in_block
        self._extents = {sweep.number: ONE + 1 + index for index, sweep in enumerate(sweeps)}
        self._geometry, self._geometry_words = ONE + 1 + len(sweeps), (axes + 1) * (self._operands + 1)
        self._formulas: dict[Formula, int] = {}
        self._offsets: dict[Offsets, OffsetTable] = {}

    def launch(
        self,
        steps: Sequence[Step],
        nbytes: int,
        stripe: int = 0,
        reduced_loops: int = 0,
        pieces: int = 1,
        piece_strides: Sequence[int] = (),
    ) -> Launch:
        tables, stages = self._tables, list(map(self._stage, steps))
        loops = [
            Loop(8 * (sweep.number + 1) * (self._operands + 1), sweep.extent, sweep.grain) for sweep in self._sweeps
        ]
        header = Header(
            operand_count=self._operands,
            loop_count=len(loops),
            loops=tables.keep_records(loops),
            reduced_loops=reduced_loops,
            pieces=pieces,
            piece_strides=tables.keep(piece_strides or [0] * self._operands),
            stripe=stripe,
            stage_count=len(stages),
            stages=tables.keep_records(stages),
            prefetches=nbytes > PREFETCHED_BYTES or self._is_in_block,
            leads=self._is_in_block,
            streams=any(step.work.name == "stream" for step in steps),
            lay_out=tables.keep_kernel(lay_out()),
            measures=tables.reserve(8 * self._measure_count),
            geometry_words=self._geometry_words,
            formula_count=len(self._formulas),
            formulas=tables.keep_records(self._formulas),
            table_count=len(self._offsets),
            tables=tables.keep_records(self._offsets.values()),
        )
        return Launch(walk.address, tables.keep(header), SHARES, nbytes)

    def _stage(self, step: Step) -> Stage:
        work, places, depends_on = step
        accesses = [
            Access(place.slot, self._table(Offsets.of(work.lines, index, place.start)), self._measure(item_step))
            for index, (place, item_step) in enumerate(zip(places, work.steps or [0] * len(places)))
        ]
        return Stage(
            self._tables.keep_kernel(work.kernel),
            depends_on,
            self._tables.keep_records(accesses),
            self._measure(volume(work.lines)),
            self._measure(work.width),
            self._measure(work.height),
            self._table(work.target_cells),
            self._table(work.source_cells),
        )

    def _table(self, offsets: Offsets) -> int:
        if offsets not in self._offsets:
            spreads = [Spread(*map(self._measure, axis)) for axis in offsets.axes]
            room, start = self._tables.reserve(8 * most(volume(offsets.axes))), self._measure(offsets.start)
            self._offsets[offsets] = OffsetTable(room, start, len(spreads), self._tables.keep_records(spreads))
        return self._offsets[offsets].offset

    def _measure(self, number: int) -> int:
        """Its place in the list of measures."""
        if type(number) is not Measure:
            return (ZERO, ONE)[number] if number in (0, 1) else self._formula(number, ONE)
        product, *factors = map(self._unknown, number.factors)
        for factor in factors:
            product = self._formula(1, product, factor)
        return product if number.scale == 1 else self._formula(number.scale, product)

    def _unknown(self, unknown: Unknown) -> int:
        match unknown:
            case GeometryWord(index):
                return self._geometry + index
            case Extent(axis):
                return self._extents[axis]
            case Sum(left, right):
                return self._formula(1, self._measure(left), addend=self._measure(right))
            case Padded(nbytes):
                return self._formula(1, self._measure(nbytes), is_padded=True)

    def _formula(self, scale: int, left: int, right: int = ONE, addend: int = ZERO, is_padded: bool = False) -> int:
        return self._formulas.setdefault(Formula(scale, left, right, addend, is_padded), self._measure_count)

    @property
    def _measure_count(self) -> int:
        return self._geometry + self._geometry_words + len(self._formulas)
