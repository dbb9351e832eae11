"""What all pointwise operations share: promotion, broadcasting, the result's layout, and `out=`."""

from collections.abc import Callable
from typing import Any, Generic, Self

import numpy as np

from ... import dtypes, engine
from ...base import T, TensorBase, blank, expect_tensor
from ...errors import refusal
from ...layout import Layout, common_shape, dense, dense_like, memoised
from ...numpy_views import Array, as_array
from ..building.construct import construct
from ..movement.copies import cast
from ..numpy_arithmetic import NARROW_FLOATS, computable, compute_dtype, quietly
from ..rules.out import check_out, check_out_dtype
from ..rules.promotion import Category, category, common_dtype
from ..rules.result_class import result_class
from ..rules.result_layout import dense_following
from ..rules.scalars import Number, as_number, scalar

Operand = TensorBase | Number | Array | np.generic
Formula = Callable[..., object]
"""A ufunc, or a function that is called like one: `formula(*arrays, out=array)`."""

_BLOCK = 1 << 16  # elements; a formula's temporaries of this size stay in the cache


class Operands(Generic[T]):
    """The inputs of one pointwise call, and the `dtype` in which they meet.

    An operation narrows down what it accepts, then runs: `Operands(input).as_floats().run(np.sqrt, out)`.
    """

    __slots__ = ("_unrounded", "dtype", "result_class", "values")

    def __init__(self, input: T, *others: object, dtype: dtypes.dtype | None = None) -> None:
        self.result_class: type[T] = result_class(input if others else expect_tensor(input), *others)
        self._unrounded: int | None = None
        self.values = [_as_operand(value) for value in (input, *others)]
        self.dtype = dtype or common_dtype(*self.values)

    def refusing(self, *categories: Category, error: type[Exception] = NotImplementedError) -> Self:
        """Raise `error` if the operands meet in a dtype of these categories."""
        if category(self.dtype) in categories:
            given = " and ".join(str(getattr(value, "dtype", value)) for value in self.values)
            raise refusal(error, f"not defined for {category(self.dtype).name.lower()} values, got {given}")
        return self

    def as_floats(self) -> Self:
        """Let bools and integers meet in the default floating-point dtype."""
        if category(self.dtype) < Category.FLOAT:
            self.dtype = dtypes.get_default_dtype()
        return self

    def leaving_unrounded(self, position: int) -> Self:
        """Take one operand straight to float32, where the others are first rounded to a narrow float."""
        self._unrounded = position
        return self

    def array(self, position: int) -> Array:
        """One operand, for reading. NumPy is left to make the casts that it can, as it needs no temporary."""
        value = self.values[position]
        rounds = self.dtype in NARROW_FLOATS and position != self._unrounded
        if isinstance(value, TensorBase):
            return computable(value, self.dtype if rounds else None)
        with quietly():
            number = np.array(value).astype(dtypes.numpy_dtype(compute_dtype(self.dtype)))
        return computable(scalar(TensorBase, number.item(), self.dtype)) if rounds else number

    def result_layout(self) -> Layout:
        """The broadcast shape, dense in the order of the operands' strides."""
        layouts = [
            # PyTorch orders the result by the casts that it makes of the operands.
            value._layout if value._dtype is self.dtype else dense_like(value._layout, None)
            for value in self.values
            if isinstance(value, TensorBase)
        ]
        return _result_layout(*layouts)

    def run(self, formula: Formula, out: T | None, gives: dtypes.dtype | None = None, *, casts: bool = True) -> T:
        """Compute a result of dtype `gives`, by default `self.dtype`. Unless `casts`, `out` must have that dtype."""
        gives, layout = gives or self.dtype, self.result_layout()
        if out is None:
            out = blank(self.result_class, layout, gives)
        elif out is self.values[0] and out._layout.shape != layout.shape:
            raise refusal(RuntimeError, f"in place, shape {out._layout.shape} cannot grow to {layout.shape}")
        else:
            check_out(out, layout.shape)
            check_out_dtype(out, gives, casts=casts)
        if not layout.numel:
            return out
        is_direct = gives not in NARROW_FLOATS and out._dtype not in NARROW_FLOATS
        target = out if is_direct else blank(self.result_class, layout, compute_dtype(gives))
        arrays = [self.array(position) for position in range(len(self.values))]
        loop = [dtypes.numpy_dtype(compute_dtype(of)) for of in [self.dtype] * len(arrays) + [gives]]
        _evaluate(formula, arrays, as_array(target), loop)
        if not is_direct:
            engine.copy(out, target if out._dtype is gives else cast(target, gives))
        return out


def _as_operand(value: object) -> TensorBase | Number:
    if isinstance(value, TensorBase):
        return value
    if isinstance(value, np.ndarray) and value.ndim:
        return construct(TensorBase, value)
    if not isinstance(value, Number | np.generic | np.ndarray):
        raise refusal(TypeError, f"expected a tensor or a number, got {type(value).__name__} {value!r:.60}")
    return as_number(value)


@memoised
def _result_layout(*layouts: Layout) -> Layout:
    shape = common_shape(*(layout.shape for layout in layouts))
    if all(layout.is_contiguous and layout.shape == shape for layout in layouts):
        return dense(shape)
    return dense_following(shape, *layouts)


@quietly()
def _evaluate(formula: Any, arrays: list[Array], target: Array, loop: list[np.dtype[Any]]) -> None:
    """Write `formula` of `arrays` into `target`, in the dtypes of `loop`, as if all inputs were read first."""
    if isinstance(formula, np.ufunc):
        formula(*arrays, out=target, signature=tuple(loop), casting="unsafe")
        return
    flags: Any = ["buffered", "external_loop", "copy_if_overlap"]
    roles: Any = [[role, "overlap_assume_elementwise"] for role in ["readonly"] * len(arrays) + ["writeonly"]]
    with np.nditer([*arrays, target], flags, roles, loop, casting="unsafe", buffersize=_BLOCK) as blocks:
        for *inputs, block in blocks:
            formula(*inputs, out=block)
