"""Every view operation's signatures and errors, against PyTorch."""

import pytest
import torch
from parity import sample
from snippets import cases, compare, compare_refusal

import restride

TENSORS = {
    "x": sample((2, 3, 4)),
    "p": sample((2, 3, 4)).permute(2, 0, 1),
    "m": sample((4, 6)),
    "v": sample((7,)),
    "ones": sample((1, 3, 1, 2)),
    "image": sample((2, 3, 4, 5)),
    "empty": sample((0, 6)),
    "point": sample(()),
    "z": sample((2, 3), "complex64"),
    "two": torch.tensor(2),
    "cuts": torch.tensor([1, 3]),
}


@cases("""
    x.shape ; x.size() ; x.size(-1) ; x.size(dim=1) ; x.size(None) ; x.stride() ; p.stride(-1) ; p.stride(dim=0)
    x.size(axis=1) ; p.stride(axis=1) ; x.size(two) ; x.size(np.int32(1)) ; point.shape ; point.stride()
    x.ndim ; x.dim() ; x.numel() ; torch.numel(x) ; x.element_size() ; x.itemsize ; p.nbytes ; x.dtype ; len(x)
    x[1, 1:].storage_offset() ; empty.data_ptr() ; x[1].data_ptr() - x.data_ptr() ; list(x) ; list(empty)
    x.is_floating_point() ; torch.is_floating_point(z) ; z.is_complex() ; torch.is_complex(input=x)
    x.is_contiguous() ; p.is_contiguous() ; image.is_contiguous(memory_format=torch.channels_last)
    x.is_contiguous(memory_format=torch.channels_last) ; p.is_contiguous(memory_format=torch.preserve_format)
    x[1].untyped_storage().nbytes() ; x[1].storage().size() ; len(p.storage()) ; p.storage().tolist() ; p.storage()[5]

    x.view(6, 4) ; x.view((6, 4)) ; x.view([6, -1]) ; x.view(size=(6, 4)) ; x.view(-1) ; x.view(m.shape) ; x.view(24)
    x.view(two, -1) ; x.view((two, 12)) ; x.view(np.int64(6), np.uint8(4)) ; x.view(24, True) ; p.view(4, 6)
    p.view(2, 2, 6) ; point.view(()) ; point.view(1, 1) ; point.view(-1) ; v[:1].view([]) ; empty.view(-1, 3)
    empty.view(2, 0, 5) ; x.view_as(m) ; x.view_as(other=m) ; x[:, :, ::2].view(-1) ; x[:, 1:].view(2, -1)
    x.view(torch.int32) ; x.view(dtype=torch.int32) ; x.view(torch.uint8) ; x.view(torch.int64) ; p.view(torch.int32)
    x[1, 1:].view(torch.int16) ; x[:, :, 2:].view(torch.int64) ; point.view(torch.int32)
    x.view(torch.complex64) ; z.view(torch.float32) ; x.view(torch.float32) ; x.view(int)
    x.reshape(6, 4) ; p.reshape(-1) ; p.reshape((4, 6)) ; p.reshape(shape=[6, 4]) ; torch.reshape(p, (3, -1))
    torch.reshape(input=x, shape=(24,)) ; point.reshape(()) ; empty.reshape(-1, 3) ; p.reshape_as(m)
    p.reshape_as(other=v[:1].expand(24))
    x.flatten() ; p.flatten() ; p.flatten(1) ; p.flatten(0, 1) ; x.flatten(start_dim=-2, end_dim=-1) ; point.flatten()
    torch.flatten(p, 1, 1) ; empty.flatten() ; v[::2].flatten() ; x.flatten(end_dim=1)
    x.unflatten(2, (2, 2)) ; p.unflatten(0, [-1, 2]) ; x.unflatten(dim=-1, sizes=(4, 1)) ; torch.unflatten(m, 1, (2, 3))
    empty.unflatten(1, (2, -1)) ; empty.unflatten(0, (5, 0)) ; x.ravel() ; torch.ravel(p) ; v[::2].ravel()
    point.ravel()

    x.permute(2, 0, 1) ; x.permute((2, 0, 1)) ; x.permute(dims=[-1, 0, 1]) ; torch.permute(x, (1, 0, 2))
    point.permute(()) ; v.permute(0) ; x.permute(two, 0, 1) ; x.transpose(0, 2) ; x.transpose(dim0=-1, dim1=1)
    torch.transpose(x, 1, 1) ; point.transpose(0, -1) ; x.swapaxes(0, 1) ; torch.swapaxes(x, axis0=0, axis1=two)
    m.t() ; v.t() ; point.t() ; torch.t(m) ; m.T ; x.T ; v.T ; point.T ; x.mT ; point.mT
    x.movedim(0, -1) ; x.movedim((0, 1), (2, 0)) ; torch.movedim(x, source=[2], destination=[0]) ; x.movedim((), ())
    point.movedim(0, -1)
    ones.squeeze() ; ones.squeeze(0) ; ones.squeeze(1) ; ones.squeeze(dim=-2) ; ones.squeeze(axis=0)
    ones.squeeze(0, 2)
    ones.squeeze((0, 1)) ; ones.squeeze(()) ; torch.squeeze(ones, dim=[0, 2]) ; point.squeeze(0) ; point.squeeze()
    x.unsqueeze(0) ; p.unsqueeze(2) ; p.unsqueeze(-1) ; x.unsqueeze(dim=3) ; x.unsqueeze(axis=-4) ; point.unsqueeze(-1)
    torch.unsqueeze(empty, 0) ; x.unsqueeze(two)

    ones.expand(4, 3, 5, 2) ; ones.expand((2, -1, -1, -1, 2)) ; ones.expand(size=[0, 3, 1, 2]) ; point.expand(2, 3)
    point.expand(()) ; point.expand(1, 1) ; v.expand(1, 1, 7) ; x[:1].expand_as(x) ; point.expand_as(other=empty)
    v.broadcast_to((2, 7)) ; v.broadcast_to(2, 7) ; torch.broadcast_to(v, size=(3, -1))
    torch.broadcast_shapes((2, 1), (3,), ()) ; torch.broadcast_shapes() ; torch.broadcast_shapes(3, (2, 1))
    torch.broadcast_shapes((0,), (1,)) ; torch.broadcast_tensors(v[:, None], m[0], point) ; torch.broadcast_tensors()

    x.narrow(1, 1, 2) ; x.narrow(-1, -3, 2) ; x.narrow(dim=2, start=4, length=0) ; torch.narrow(p, 0, two, two)
    x.narrow(axis=0, start=0, length=2) ; x.select(1, 2) ; x.select(dim=-1, index=-4) ; torch.select(p, 0, two)
    x.select(axis=1, index=0) ; m.diagonal() ; m.diagonal(2) ; m.diagonal(-3) ; m.diagonal(9) ; x.diagonal(1, 2, 0)
    torch.diagonal(x, offset=-1, dim1=-2, dim2=-1) ; v.unfold(0, 3, 2) ; x.unfold(dimension=-1, size=2, step=1)
    v.unfold(0, 0, 1) ; v.unfold(0, 7, 9) ; point.unfold(0, 1, 1) ; point.unfold(0, 0, 2) ; empty.unfold(0, 0, 1)
    x.as_strided((2, 2), (1, 2)) ; x[1].as_strided([3], [2]) ; x[1].as_strided(size=(3,), stride=(0,), storage_offset=1)
    torch.as_strided(x, (), (), 23) ; x.as_strided((0, 9), (99, 99), 99) ; x.as_strided((2,), (1,), None)

    v.split(3) ; v.split([2, 0, 5]) ; m.split(4, 1) ; m.split(split_size=(1, 5), dim=-1) ; v.split(99) ; empty.split(0)
    torch.split(m, split_size_or_sections=2, dim=1) ; torch.split(tensor=v, split_size_or_sections=[7]) ; v.split(two)
    empty.split(2) ; empty.split([]) ; v.split([two, 5]) ; v.chunk(3) ; v.chunk(6) ; m.chunk(chunks=4, dim=1)
    torch.chunk(m, 2, axis=-1) ; empty.chunk(3) ; v.tensor_split(3) ; v.tensor_split(9) ; v.tensor_split([1, 5])
    v.tensor_split((5, 2, -1, 99)) ; v.tensor_split([]) ; m.tensor_split(sections=4, dim=1) ; v.tensor_split(cuts)
    torch.tensor_split(m, indices=[2], axis=1) ; v.tensor_split(two) ; v.tensor_split(tensor_indices_or_sections=cuts)
    x.unbind() ; x.unbind(-1) ; torch.unbind(p, dim=1) ; x.unbind(axis=1) ; empty.unbind() ; empty.unbind(1)

    torch.view_as_real(z) ; torch.view_as_real(z.t()[1:]) ; torch.view_as_complex(x[..., 2:]) ; z.real ; z[1].imag
    torch.view_as_complex(x.view(-1, 2)) ; torch.view_as_complex(v[:2]) ; torch.real(x) ; torch.imag(z[0, 1])
    z.real = m[:2, :3] ; z.imag = 5 ; p.detach() ; torch.detach(p) ; p.data

    x[1] ; x[-2] ; x[1, 2] ; x[1, 2, 3] ; x[:] ; x[...] ; x[()] ; x[None] ; x[..., None] ; x[:, None, 1:] ; x[..., 1]
    x[1, ..., ::2] ; x[:, 5:] ; x[:, 2:1] ; x[:, -99:99] ; x[:, ::5] ; x[0, 1, 2, ...] ; x[None, 1, None, :, None]
    x[:, two] ; x[:, :two] ; x[np.int64(1), np.int8(1):] ; v[True:] ; point[...] ; point[None] ; point[()] ; empty[:, 3]
    x[..., 1, ...]
""")
def test_views_match(snippet):
    compare(snippet, **TENSORS)


@cases("""
    x.size(3) ; x.size(1.0) ; x.size(True) ; x.stride(-4) ; point.size(0) ; point.stride(0) ; len(point) ; iter(point)
    torch.numel([1]) ; torch.is_complex(1j) ; x.is_contiguous(memory_format="channels_last") ; x.storage()[24]
    x.is_contiguous(memory_format=None)

    x.view() ; x.view(5, 5) ; x.view(-1, -1) ; x.view(-1, 5) ; x.view(-2, -12) ; x.view(-1, -2) ; x.view(()) ; x.view(0)
    x.view(6.0, 4) ; x.view(6, 4.0) ; x.view((6, 4), 1) ; x.view(True, 24) ; x.view(None) ; x.view(24, size=(24,))
    x.view(point) ; p.view(-1) ; p.view(8, 3) ; empty.view(0, -1) ; empty.view(3) ; x.view_as(v) ; x.view_as((24,))
    x.view(24, dtype=torch.int32) ; x.view(torch.int32, 24) ; p.view(torch.uint8) ; point.view(torch.uint8)
    v.view(torch.float64) ; v[1:].view(torch.float64) ; x.view(8, 3)[:, :2].view(torch.float64)
    x.reshape() ; x.reshape(5) ; p.reshape(-1, 7) ; empty.reshape(0, -1) ; torch.reshape([1], (1,)) ; x.reshape_as(v)
    x.flatten(2, 1) ; x.flatten(3) ; x.flatten(1.0) ; point.flatten(1) ; torch.ravel([1])
    x.unflatten(2, (3, 2)) ; x.unflatten(2, ()) ; x.unflatten(3, (1,)) ; point.unflatten(0, (1,)) ; x.unflatten(0)
    x.unflatten(2, (-1, -1)) ; empty.unflatten(0, (0, -1)) ; empty.unflatten(1, (4, 4))

    x.permute(0, 1) ; x.permute(0, 1, 1) ; x.permute(0, 1, -2) ; x.permute(0, 1, 3) ; x.permute() ; x.permute(0.0, 1, 2)
    point.permute(0) ; x.transpose(0, 3) ; x.transpose(0) ; x.transpose(0, 1.0) ; x.transpose(True, 0) ; x.t() ; v.mT
    point.transpose(0, 1) ; x.swapaxes(0, -4) ; x.movedim(3, 0) ; x.movedim((0, 0), (1, 2)) ; x.movedim((0, 1), (1, 1))
    x.movedim((0, 1), (2,)) ; x.squeeze(3) ; ones.squeeze((0, 0)) ; x.squeeze(0.0) ; point.squeeze(1)
    ones.squeeze(dim=0, axis=0) ; x.unsqueeze(4) ; x.unsqueeze(-5) ; x.unsqueeze() ; x.unsqueeze(1.0)
    x.unsqueeze(True)
    point.unsqueeze(1) ; x.unsqueeze(0, axis=0)

    x.expand(3, 4) ; x.expand(4, 3, 4) ; x.expand(-1, 2, 3, 4) ; ones.expand(-2, 3, 1, 2) ; x.expand() ; v.expand(7.0)
    empty.expand(1, 6) ; x.expand_as(m) ; x.expand_as((2, 3, 4)) ; v.broadcast_to((3,))
    torch.broadcast_shapes((2,), (3,)) ; torch.broadcast_shapes((0,), (2,)) ; torch.broadcast_tensors(x, v)
    torch.broadcast_tensors(x, 1)

    x.narrow(3, 0, 1) ; x.narrow(0, 3, 0) ; x.narrow(0, -3, 1) ; x.narrow(0, 1, 2) ; x.narrow(0, 0, -1) ; x.narrow(0, 0)
    x.narrow(0, 0.0, 1) ; point.narrow(0, 0, 1) ; x.select(0, 2) ; x.select(0, -3) ; x.select(3, 0) ; x.select(0)
    point.select(0, 0) ; empty.select(0, 0) ; v.diagonal() ; point.diagonal() ; m.diagonal(0, 1, -1) ; m.diagonal(0.5)
    v.unfold(0, 8, 1) ; v.unfold(0, 2, 0) ; v.unfold(0, -1, 1) ; v.unfold(1, 1, 1) ; point.unfold(0, 2, 1)
    x.as_strided((25,), (1,)) ; x.as_strided((2,), (1,), 23) ; x.as_strided((2,), (1, 1)) ; x.as_strided((-1,), (1,))
    x.as_strided((2,), (1,), -1) ; x.as_strided((2,), (-1,)) ; x.as_strided((), (), 24) ; x.as_strided((2.0,), (1,))

    v.split(0) ; v.split(-1) ; v.split([3, 3]) ; v.split([8, -1]) ; v.split(2, 1) ; point.split(1) ; v.split(2.0)
    v.chunk(0) ; v.chunk(2, 1) ; point.chunk(1) ; v.chunk(2.0) ; v.tensor_split(0) ; v.tensor_split(2, 1)
    point.tensor_split(1) ; v.tensor_split() ; v.tensor_split(v) ; v.tensor_split(cuts[None]) ; v.tensor_split([1.0])
    x.unbind(3) ; point.unbind()

    torch.view_as_real(x) ; torch.view_as_complex(x) ; torch.view_as_complex(p[..., :2]) ; torch.view_as_complex(v[1:3])
    torch.view_as_complex(cuts) ; torch.view_as_complex(point) ; torch.view_as_complex(z[:, :2]) ; x.imag
    torch.real(1)

    x[2] ; x[-3] ; x[0, 3] ; x[0, 0, 0, 0] ; x[:, :, :, :] ; x[::0] ; x[1.0] ; x[1.0:] ; point[0] ; point[:] ; empty[0]
""")
def test_errors_match(snippet):
    compare_refusal(snippet, **TENSORS)


@cases("""
    p.contiguous() ; x.contiguous() is x ; image.contiguous(memory_format=torch.channels_last) ; p.clone()
    image[None].contiguous(memory_format=torch.channels_last_3d) ; x.contiguous(memory_format=torch.preserve_format)
    torch.clone(p, memory_format=torch.contiguous_format) ; p[::2].clone(memory_format=torch.preserve_format)
    p.to(torch.float64) ; p.to(dtype=torch.float64) ; p.to(two) ; p.to(tensor=two) ; p.to("cpu") is p ; p.to() is p
    p.to("cpu", torch.float64) ; p.to(torch.device("cpu"), dtype=torch.float64) ; p.to(device="cpu", non_blocking=True)
    p.to(torch.float32, copy=True) ; p.to(torch.float32, False, True) ; p.to(torch.float32, True) ; p.to(None) is p
    p.to("cpu", None, False, True) ; p.to(x, copy=True) ; p.to(float) ; image.to(memory_format=torch.channels_last)
    p.to(torch.float64, memory_format=torch.contiguous_format) ; p.cpu() is p ; p.float() is p ; p.type_as(other=two)
    p.type(torch.float64) ; p.type(dtype=torch.float64, non_blocking=True) ; p.type("torch.DoubleTensor")
    p.type(x.type()) is p ; two.type().partition(".")[2] ; p.double(memory_format=torch.contiguous_format)
    p.half() ; p.bfloat16() ; p.long() ; p.int() ; p.short() ; p.char() ; cuts.byte() ; p.bool()
    x.copy_(m[0, :4]) is x ; x.copy_(other=point) ; x.copy_(two, True) ; x.copy_(x) ; x.copy_(3) ; empty.copy_(m[0])
    p[1:].zero_() ; torch.zero_(x[0]) ; x[0] = m[:3, :4] ; x[0] = m[None, None, :3, :4] ; x[:, 1] = two
    p.tolist() ; point.tolist() ; empty.tolist() ; empty.t().tolist() ; z.tolist() ; point.item() ; x[:1, :1, :1].item()
    int(point) ; float(two) ; complex(z[0, 0]) ; bool(two) ; list(range(two)) ; "abc"[two] ; float(v[:1])
    int(two.bool()) ; reversed(p) ; reversed(point) ; torch.fill(p, 2) ; torch.fill_(p, 2) ; x.detach_() is x
    x.layout == torch.strided ; x.storage().element_size() ; x.untyped_storage().device == x.device
    torch.pixel_shuffle(x.view(4, 2, 3), 2)
    p.numpy().strides ; p.numpy(force=True).tolist() ; np.asarray(p).strides ; np.asarray(p, np.float64).tolist()
""")
def test_copies_and_values_match(snippet):
    compare(snippet, **TENSORS)


@cases("""
    x.contiguous(memory_format=torch.channels_last) ; p.contiguous(memory_format=torch.preserve_format)
    x.contiguous(memory_format="c") ; x.clone(memory_format=torch.channels_last_3d) ; torch.clone([1])
    x.to(memory_format=torch.channels_last) ; x.to("floot") ; x.to(torch.float64, torch.float32)
    x.to(torch.float64, dtype=torch.float32) ; x.type("torch.Nothing") ; x.type_as(1) ; x.type(3)
    x.copy_(v) ; x[0].copy_(x) ; x.copy_([1]) ; x.copy_() ; x[0] = v ; x[0] = x ; x[0] = "a" ; x[0] = None
    x.item() ; empty.item() ; int(x) ; float(empty) ; bool(x) ; bool(empty) ; complex(z) ; float(z[0, 0])
    range(point) ; range(cuts)
""")
def test_errors_of_copies_and_values_match(snippet):
    compare_refusal(snippet, **TENSORS)


def test_a_refused_view_says_why_and_what_to_do():
    planes = restride.tensor(range(24)).view(2, 4, 3).permute(2, 0, 1)
    with pytest.raises(RuntimeError) as refusal:
        planes.view(-1)
    for fact in "shape (3, 2, 4)", "strides (1, 12, 3)", "Axes 0 and 1", "need stride 24", "use reshape":
        assert fact in str(refusal.value)


def test_can_view_answers_without_raising():
    planes = restride.tensor(range(24)).view(2, 4, 3).permute(2, 0, 1)
    assert planes.can_view(3, -1)
    assert not planes.can_view(-1)
    assert not planes.can_view(5, 5)
