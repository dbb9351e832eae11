"""`explain`, against NumPy, PyTorch and counting byte by byte."""

import itertools
import re
import subprocess
import sys
import weakref
from xml.etree import ElementTree

import numpy as np
import pytest
import torch
from hypothesis import given, strategies as st
from numpy.lib.stride_tricks import as_strided, sliding_window_view

import restride
from restride import explain

MEMORY = np.zeros(400, np.uint8)


@st.composite
def arrays(draw):
    """Views of `MEMORY` with any strides: negative, zero, overlapping, or no multiple of the item."""
    dtype = np.dtype(draw(st.sampled_from(["u1", ">i2", "f4", "S3"])))
    shape = draw(st.lists(st.integers(0, 3) | st.integers(2, 3), max_size=4))
    unit = draw(st.sampled_from([1, dtype.itemsize]))
    strides = [unit * draw(st.integers(-4, 6)) for _ in shape]
    return np.ndarray(shape, dtype, MEMORY, 144 + unit * draw(st.integers(0, 8)), strides)


def bytes_by_index(array):
    first = array.ctypes.data - MEMORY.ctypes.data
    starts = {index: first + int(np.dot(index, array.strides)) for index in np.ndindex(array.shape)}
    return {index: set(range(start, start + array.itemsize)) for index, start in starts.items()}


def bytes_of(array):
    return set().union(*bytes_by_index(array).values())


def svgs_of(report):
    return list(ElementTree.fromstring(report._repr_html_()).iterfind(".//{*}svg"))


def cells_of(svg):
    """The label and the fill of each box: those of the grids, and those of the strip."""
    parts = [[]]
    for element, following in itertools.pairwise(svg):
        if element.tag.endswith("rect"):
            parts[-1].append((int(following.text), element.get("fill")))
        elif element.text.startswith("storage of"):
            parts.append([])
    return parts


@given(arrays())
def test_the_facts_about_any_array(array):
    report, owned, used = explain(array), bytes_by_index(array), bytes_of(array)
    assert (report.shape, report.byte_strides) == (array.shape, array.strides)
    assert (report.byte_offset, report.storage_nbytes) == (array.ctypes.data - MEMORY.ctypes.data, MEMORY.nbytes)
    assert report.span_nbytes == (max(used) - min(used) + 1 if used else 0)
    assert report.is_contiguous == array.flags.c_contiguous == (report.breaking_axis is None)
    clashes = [(i, j) for i, j in itertools.combinations(owned, 2) if owned[i] & owned[j]]
    clashing_axes = {axis for i, j in clashes for axis in range(array.ndim) if i[axis] != j[axis]}
    assert sorted(report.overlapping_axes + report.broadcast_axes) == sorted(clashing_axes)


@given(arrays(), arrays())
def test_sharing_is_exact(a, b):
    assert explain(a, b).shares_memory is bool(bytes_of(a) & bytes_of(b))


@given(arrays())
def test_any_array_prints_and_draws(array):
    report = explain(array)
    assert str(array.shape) in str(report)
    (svg,) = svgs_of(report)
    if array.size:
        grid, strip = cells_of(svg)
        assert set(grid) == {cell for cell in strip if cell[1] != "none"}


@pytest.mark.parametrize(
    "make",
    [
        lambda x: x,
        lambda x: x.permute(0, 3, 1, 2),
        lambda x: x[None].permute(0, 4, 1, 2, 3),
        lambda x: x[1:, :, 1::2],
        lambda x: x[1, :1].expand(7, 4, 5),
        lambda x: x.unfold(3, 3, 1),
        lambda x: x[:, :0],
        lambda x: x[1, 2, 3, 4],
    ],
)
def test_a_pytorch_tensor_reads_like_ours(make):
    theirs, ours = make(torch.zeros(2, 3, 4, 5)), make(restride.zeros(2, 3, 4, 5))
    report = explain(theirs)
    assert (report.strides, report.offset, report.storage_nbytes) == (theirs.stride(), theirs.storage_offset(), 480)
    formats = "contiguous_format", "channels_last", "channels_last_3d"
    satisfied = [name for name in formats if theirs.is_contiguous(memory_format=getattr(torch, name))]
    assert [format.name for format in report.memory_formats] == satisfied
    assert str(report).replace("PyTorch", "restride") == str(explain(ours))


def test_the_table():
    assert str(explain(restride.zeros(4, 6)[::-1, None, 1:].expand(4, 2, 5).unfold(2, 3, 2))).splitlines() == [
        "type            restride float32",
        "shape           (4, 2, 2, 3)",
        "strides         (-6, 0, 2, 1) items, (-24, 0, 8, 4) bytes",
        "offset          19 items, 76 bytes",
        "spans           92 of the storage's 96 bytes",
        "contiguous      no: axis 2 has stride 2, not 3",
        "memory formats  none",
        "broadcast       axis 1",
        "reversed        axis 0",
        "overlapping     axes 2, 3",
    ]


def test_sharing_across_libraries():
    theirs = torch.zeros(4, 6)
    ours = restride.from_numpy(theirs.numpy())
    assert str(explain(ours[1], theirs[:, 2])).endswith("shares memory   yes")
    assert str(explain(ours[:, ::2], theirs.numpy()[:, 1::2])).endswith("no, but they lie in one storage")
    assert str(explain(ours, theirs.clone())).endswith("shares memory   no")
    assert explain(ours, theirs[1]).other.offset == 6
    assert explain(ours).shares_memory is None


def test_pytorch_tensors_that_numpy_cannot_take():
    assert explain(torch.zeros(2, 3, requires_grad=True).bfloat16().t()).byte_strides == (2, 6)
    meta = torch.empty(10**6, 10**6, device="meta")
    assert "float32 on meta" in str(explain(meta))
    assert explain(meta.unfold(0, 2, 1)).overlapping_axes == (0, 2)
    assert explain(meta, meta).shares_memory is None
    assert explain(meta, torch.zeros(3)).shares_memory is False


def test_a_field_of_a_record_has_fractional_strides():
    report = explain(np.zeros(6, [("tag", "u1"), ("value", ">f4")])["value"][1:])
    assert (report.strides, report.offset, report.breaking_axis, report.storage_nbytes) == ((1.25,), 1.5, 0, 30)


@pytest.mark.parametrize("dtype", [object, "U5", "M8[s]", np.longdouble, np.dtypes.StringDType(), []])
def test_dtypes_that_restride_lacks(dtype):
    array = np.zeros((2, 3), dtype).T
    assert explain(array).byte_strides == array.strides
    assert len(svgs_of(explain(array, array))) == 2


def test_the_base_array_is_found_behind_other_objects():
    base = np.zeros(20, np.int16)
    for view in sliding_window_view(base[4:], 3), np.asarray(memoryview(base[4:])), as_strided(base[4:5], (9,), (2,)):
        assert (explain(view).offset, explain(view).storage_nbytes) == (4, 40)


def test_an_intricate_layout_is_undecided_rather_than_slow_or_wrong():
    strides = np.random.default_rng(0).integers(2**50, 2**51, 40).tolist()
    report = explain(torch.empty_strided((2,) * 40, strides, dtype=torch.uint8, device="meta"))
    assert "too intricate to rule out" in str(report)


@pytest.mark.parametrize("value", [[1, 2], 3, None, torch.eye(2).to_sparse()])
def test_what_has_no_strides_is_refused(value):
    with pytest.raises(TypeError, match="explain: expected"):
        explain(value)


def test_markup_in_a_dtype_is_escaped():
    html = explain(np.zeros(2, [("<script>&", "u1")]))._repr_html_()
    assert "<script>" not in html
    assert "<script>&" in "".join(ElementTree.fromstring(html).itertext())


def test_the_picture_shows_where_each_element_lives():
    grid, strip = cells_of(*svgs_of(explain(restride.zeros(2, 4)[:, 1:3].t())))
    assert [label for label, _ in grid] == [1, 2, 5, 6]  # drawn column by column
    assert len({fill for _, fill in grid}) == 4
    assert strip == [(item, dict(grid).get(item, "none")) for item in range(8)]


def test_an_element_left_out_of_the_picture_is_not_drawn_as_unused():
    _, strip = cells_of(*svgs_of(explain(restride.zeros(14))))
    assert [label for label, _ in strip] == [*range(11), 13]


@pytest.mark.parametrize("shape", [(10**9,), (1000,) * 3, (32, 3, 4096, 4096), (2,) * 30, (1,) * 62 + (2**20,) * 2])
def test_the_picture_of_a_billion_elements_stays_small(shape):
    tensor = torch.empty(shape, device="meta")
    (svg,) = svgs_of(explain(tensor))
    grid, _ = cells_of(svg)
    assert 4 <= len(grid) <= 80
    assert max(int(svg.get("width")), int(svg.get("height"))) < 900


def test_a_report_keeps_no_memory_alive():
    tensor = restride.zeros(3)
    report, storage = explain(tensor, tensor), weakref.ref(tensor.untyped_storage())
    del tensor
    assert storage() is None
    assert report.shares_memory


def test_explain_does_not_import_pytorch():
    program = """
import contextlib, sys, restride
restride.explain(restride.zeros(2))._repr_html_()
with contextlib.suppress(TypeError):
    restride.explain([])
assert "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], check=True)


@given(st.permutations(range(4)), st.lists(st.integers(1, 2), min_size=4, max_size=4), st.integers(0, 2))
def test_a_failed_view_names_axes_that_truly_cannot_merge(order, steps, first):
    def make(library):
        return library.zeros(3, 4, 2, 5)[tuple(slice(None, None, step) for step in steps)].permute(order)

    ours, theirs = make(restride), make(torch)
    shape = (*ours.shape[:first], ours.shape[first] * ours.shape[first + 1], *ours.shape[first + 2 :])
    assert ours.can_view(shape) == (theirs.reshape(shape).data_ptr() == theirs.data_ptr())
    if not ours.can_view(shape):
        with pytest.raises(RuntimeError, match=re.escape(f"Axes {first} and {first + 1} would have to merge")) as error:
            ours.view(shape)
        needed = ours.shape[first + 1] * ours.stride(first + 1)
        for fact in tuple(ours.shape), ours.stride(), shape, f"need stride {needed} ", f"{ours.nbytes} bytes":
            assert str(fact) in str(error.value)
