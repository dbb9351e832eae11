"""One-line programs, as data-handling code writes them, against PyTorch."""

import math

import pytest
import torch
from parity import check, sample
from snippets import cases, compare, compare_closely, compare_refusal

IMAGE = sample((2, 3, 7, 8))
TENSORS = {
    "s": sample(()), "v": sample((6,)), "m": sample((4, 6)), "p": sample((6, 4), seed=1).t(), "x": sample((2, 4, 6)),
    "q": sample((2, 4, 4), "float64"), "c": sample((4, 6), "complex64"), "n": sample((4, 6), "int64"),
    "b": sample((4, 6), "bool"), "h": sample((4, 6), "bfloat16"), "i": torch.tensor([2, -1, 2]),
    "e": sample((0, 3)), "w": sample((2, 200)),
    "odd": torch.tensor([[0.5, -0.0, math.nan, math.inf], [-math.inf, -0.7, 2.5, 2.5]]),
    "im": IMAGE, "cl": IMAGE.contiguous(memory_format=torch.channels_last),
}  # fmt: skip


@cases("""
    x.moveaxis(0, -1) ; x.swapdims(0, 2) ; v.hsplit(2) ; x.hsplit([1, 3]) ; torch.vsplit(m, 2) ; x.dsplit(3) ; m.conj()
    torch.atleast_1d(s) ; torch.atleast_2d(s, v, x) ; torch.atleast_3d([s, v, p, x]) ; p.fliplr() ; torch.flipud(x)
    torch.empty_strided((2, 3), (1, 4)).fill_(1) ; torch.empty_strided((0, 3), (5, 1), dtype=torch.int8).stride()
    torch.concatenate([m, p], axis=1) ; torch.dstack([m, n])
    torch.dstack([v, v]) ; v.diag(-2) ; p.diag(1) ; c.conj() + 0
    m.unsqueeze_(1) is m ; m.t_() ; x.transpose_(0, -1)
    x[:1].squeeze_(0) ; s.unsqueeze_(0).squeeze_() ; (m[:], m.t_())
    F.unfold(im, 2) ; F.unfold(cl, (2, 3), dilation=2, padding=(1, 0), stride=(2, 1)) ; F.unfold(im[0], 1)
    p.index_put((i,), v) ; m.index_put_((i, i), v[:3], accumulate=True) ; torch.index_put(m, [b], s, True)
    h.index_put_((i[:2],), h[0].clone(), True) ; m.index_put_((i[0],), v, True) ; n.index_put_((i,), n[0, 0].clone())
    p.index_fill(1, i, 7) ; n.index_fill_(0, i[0], s) ; p.take(i) ; m.take(n) ; m.take(i[0]) ; n.argwhere()
    m.take_along_dim(m.argsort(1)[:1], 1) ; m.take_along_dim(i[None], dim=1) ; torch.take_along_dim(m, i.abs())
    torch.searchsorted(v.sort().values, p.contiguous()) ; torch.searchsorted(n.sort().values, n, right=True)
    torch.searchsorted(v, 0.1, sorter=v.argsort(), side="right", out_int32=True) ; torch.searchsorted(i.sort()[0], odd)
    torch.isin(n, i) ; torch.isin(n, 2, invert=True) ; torch.isin(2.0, i) ; torch.isin(odd, odd)
    odd.signbit() ; n.signbit() ; b.signbit() ; odd.trunc()
    n.trunc() ; odd.relu() ; n.relu_() ; F.relu(m, inplace=True)
    odd.nan_to_num() ; odd.half().nan_to_num_(1, neginf=-2) ; n.nan_to_num() ; c.nan_to_num()
    m[:2, :4].copysign(odd) ; n.copysign(-1) ; m.copysign_(p) ; n.square()
    b.square() ; p.square_() ; n.addcmul(n, n, value=2)
    tuple(m.aminmax()) ; n.aminmax(dim=1, keepdim=True).max
    n.count_nonzero() ; odd.count_nonzero(1) ; c.count_nonzero((0, 1))
    p.diff() ; n.diff(2, 0) ; b.diff() ; m.diff(prepend=p, append=m[:, :1])
    v.diff(9) ; v.diff(0) ; n.cumprod(1) ; n.cumprod_(0)
    m.median() ; odd.median() ; e.median() ; s.median(0) ; n.median(1) ; odd.median(1, True) ; h.median(0).indices
    m.quantile(0.3, 1, interpolation="lower") ; m.quantile(0.5, interpolation="nearest")
    e.softmax(1) ; n.addmm(n[:, :4], n, beta=2)
    F.max_pool2d(im, 2) ; F.max_pool2d(cl, 3, 2, 1, ceil_mode=True) ; F.max_pool2d(im[0], (2, 3), 1, dilation=2)
    F.max_pool2d(im, 3, 2, 1, return_indices=True) ; F.max_pool2d(odd[None], 2, 1, 1, return_indices=True)
    F.max_pool2d(n[None], 2, padding=1) ; F.avg_pool2d(n[None], 2)
    torch.asarray(m) ; torch.asarray(p, copy=True) ; torch.asarray([1, 2.5]) ; torch.asarray(n, dtype=torch.float32)
    torch.asarray(bytearray(range(8)), dtype=torch.int16)
    torch.asarray(np.arange(3), copy=False) ; torch.asarray(np.float64(2))
    (torch.pi, torch.e, torch.inf, torch.nan) ; v[torch.newaxis] ; (x.nelement(), x.ndimension(), x.is_cuda)
    type(m.as_subclass(type("Image", (torch.Tensor,), {}))).__name__ ; torch.Generator().initial_seed()
    (torch.jit.is_scripting(), torch.jit.is_tracing(), torch.compiler.is_compiling()) ; torch.jit.unused(lambda: 1)()
    repr(torch.device("cuda", 1)) ; str(torch.device("mps")) ; torch.device("cuda:1") == torch.device("cuda", 1)
    torch.device("cuda") == m.device ; torch.device("cuda:2").index
    len({torch.device("cpu"), torch.device("meta"), m.device})
""")
def test_exact(snippet):
    compare(snippet, **TENSORS)


@cases("""
    m.atan2(p) ; torch.arctan2(n, v) ; m.atan2_(v) ; p.addcmul(m, v, value=0.3)
    m.addcmul_(p, p) ; F.sigmoid(m) ; c.reciprocal()
    p.softmax(0) ; odd.softmax(1) ; s.softmax(0) ; torch.log_softmax(x * 100, -1)
    n.softmax(1, torch.float64) ; h.softmax(1)
    F.softmax(x) ; F.log_softmax(m, dim=0) ; F.normalize(p) ; F.normalize(x * 0, 1, -1) ; F.cosine_similarity(m, p)
    F.cosine_similarity(x, v, dim=-1) ; p.cumprod(0) ; c.cumprod(1) ; m.quantile(0.3) ; odd.quantile(0.5, 1)
    x.quantile(torch.tensor([0, 0.4, 1]), 1, True) ; m.quantile(0.5, 0, interpolation="midpoint") ; s.quantile(0.2)
    F.avg_pool2d(im, 2) ; F.avg_pool2d(cl, 3, 2, 1, True) ; F.avg_pool2d(im, 3, 2, 1, True, False)
    F.avg_pool2d(im[0], (1, 2), divisor_override=3)
    x.bmm(x.mT) ; v.dot(v) ; torch.addmm(v, m[:, :4], p, beta=0.5, alpha=2)
    torch.addmm(s * torch.nan, m, p.t(), beta=0)
    torch.linalg.norm(x) ; torch.linalg.norm(m, dim=1, keepdim=True)
    torch.linalg.norm(v, 3) ; torch.linalg.norm(m, "nuc")
    torch.linalg.norm(c, 2, keepdim=True)
    torch.linalg.vector_norm(x, 1, (0, 2)) ; torch.linalg.vector_norm(c)
    torch.linalg.inv(q) ; torch.linalg.inv(c[:, :4])
    [part.abs() for part in torch.linalg.svd(x, full_matrices=False)] ; torch.linalg.svd(m).Vh.stride()
    [part.contiguous() for part in torch.linalg.lstsq(m.t(), p.t())]
    [part.contiguous() for part in torch.linalg.lstsq(x.mT, x[:, 0] ** 2, driver="gelsd")]
    torch.linalg.lstsq(m, v[:4]).solution.contiguous()
    torch.fft.fft(m) ; torch.fft.fft(c, 8, 0, "ortho") ; torch.fft.ifft(c)
    torch.fft.rfft(x, dim=1) ; torch.fft.rfft(n, 5)
    torch.fft.irfft(c) ; torch.fft.irfft(c, 7, norm="forward") ; torch.fft.rfft(q.permute(2, 0, 1))
    torch.hann_window(9) ; torch.hann_window(1) ; torch.hann_window(0)
    torch.hamming_window(8, False, dtype=torch.float64)
    w.stft(32, 10, window=torch.hann_window(32), return_complex=True)
    torch.stft(w[0], 16, win_length=11, return_complex=False)
    torch.stft(w, 16, center=False, normalized=True, onesided=False, return_complex=True)
    c.stft(4, pad_mode="constant")
""")
def test_close(snippet):
    compare_closely(snippet, **TENSORS)


@pytest.mark.parametrize(
    "name",
    ["reciprocal", "exp2", "expm1", "log1p", "tan", "asin", "acos", "atan", "arcsin", "arccos", "arctan", "deg2rad"],
)
def test_functions_of_one_tensor(name):
    for given in "odd", "n":
        check(lambda torch, x: getattr(torch, name)(x), TENSORS[given], tolerance=2e-6)
    check(lambda _, x: getattr(x, f"{name}_")(), TENSORS["odd"], tolerance=2e-6)


@pytest.mark.parametrize("ord", [1, -1, 2, -2, math.inf, -math.inf, "fro"])
def test_matrix_norms(ord):
    check(lambda torch, x: torch.linalg.norm(x, ord, (2, 0)), TENSORS["x"], tolerance=2e-5)


@cases("""
    v.vsplit(2) ; m.hsplit(4) ; m.hsplit(0) ; m.dsplit(1) ; v.fliplr()
    s.flipud() ; x.diag() ; x.t_() ; m.unsqueeze_(4)
    torch.empty_strided((2,), (1, 1)) ; torch.empty_strided((2,), (-1,))
    torch.atleast_1d(3) ; F.unfold(m, 2) ; F.unfold(im, 9)
    m.index_put_((i,), n[0]) ; m.index_put_((i * 9,), v, True)
    m.index_fill_(0, i[:1] * 9, 1) ; m.index_fill(0, i.int(), 1)
    m.take(i * 99) ; m.take(i.int()) ; m.take_along_dim(i, 0)
    torch.searchsorted(m, v) ; torch.searchsorted(v, v, side="up")
    n.reciprocal_() ; b.relu() ; c.trunc() ; c.atan2(c) ; c.deg2rad()
    m.atan2(1) ; b.addcmul(b, b) ; n.softmax(0) ; m.softmax(2)
    e.aminmax() ; e.median(0) ; s.diff() ; v.diff(-1) ; n.quantile(0.5)
    m.quantile(2) ; e.quantile(0.5) ; F.cosine_similarity(n, n)
    F.max_pool2d(im, 2, padding=2) ; F.max_pool2d(im, 9)
    F.avg_pool2d(im, 2, 0) ; F.avg_pool2d(im, 2, divisor_override=0)
    m.bmm(m) ; x.bmm(x.mT[:1]) ; v.dot(m) ; v.dot(v.double()) ; torch.addmm(v, m, p.t()) ; torch.linalg.norm(x, 2)
    torch.linalg.norm(m, 3) ; torch.linalg.norm(n) ; torch.linalg.inv(m)
    torch.linalg.svd(v) ; torch.linalg.lstsq(m, v)
    torch.fft.rfft(c) ; torch.fft.fft(m, 0) ; torch.fft.fft(m, norm="up")
    torch.fft.fft(h) ; w.stft(16) ; x.stft(4, return_complex=True)
    w.stft(16, window=v, return_complex=True) ; torch.hann_window(-1) ; torch.hann_window(4, dtype=torch.int32)
    torch.asarray([1], copy=False) ; torch.asarray(m, dtype=torch.int8, copy=False)
    torch.device("gpu") ; torch.device("cuda:0", 1)
    m.uniform_(2, 1) ; n.uniform_() ; m.normal_(0, -1) ; n.random_(3, 3)
    torch.bernoulli(s + 9) ; v.multinomial(1) ; v.abs().multinomial(7)
""")
def test_refused(snippet):
    compare_refusal(snippet, **TENSORS)
