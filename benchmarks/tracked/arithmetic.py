"""Whole jobs, eager and compiled, and single reductions and gathers."""

import restride as rs


def _normalise(frames):
    return ((frames.permute(0, 3, 1, 2).float() / 255 - 0.45) / 0.25).contiguous()


def _merge(weight):
    return weight + 0.6 * (weight.flip(0) - weight)


def _quantise(weight):
    x = weight.float()
    return (x / (x.abs().amax(1, keepdim=True) / 127)).round().to(rs.int8)


JOBS = {
    "normalise": (_normalise, (32, 360, 640, 3), "uint8"),
    "merge": (_merge, (4096, 4096), "bfloat16"),
    "quantise": (_quantise, (4096, 4096), "bfloat16"),
    "channel statistics": (lambda images: (images / 255).std((0, 1, 2)), (64, 224, 224, 3), "uint8"),
    "segment": (lambda logits: logits[0, :21, :3][logits.argmax(0)], (21, 1024, 1024), "float32"),
    "rotate halves": (lambda q: q + rs.cat((-q[..., 64:], q[..., :64]), -1), (64, 2048, 128), "bfloat16"),
    "pool rows": (lambda table: table[rs.arange(20_000).view(-1, 250).flip(1)].mean(1), (20_000, 768), "float32"),
    "resize to masks": (
        lambda x: rs.nn.functional.interpolate(x, 1024, mode="bilinear") > 0,
        (16, 1, 256, 256),
        "float32",
    ),
    "resize to labels": (lambda x: rs.nn.functional.interpolate(x, 1024).argmax(1), (1, 21, 256, 256), "float32"),
    "mix to mono": (lambda samples: (samples / 32768).mean(1), (1 << 23, 2), "int16"),
    "count": (lambda video: (video > 25).sum((1, 2)), (20, 1080, 1920), "uint8"),
    "ranges": (lambda x: rs.arange(len(x)) * rs.linspace(0, 1, len(x)), (1 << 22,), "uint8"),
    "triangles": (lambda scores: scores.tril(), (64, 256, 256), "float32"),
    "angles": (lambda field: rs.atan2(field[0], field[1]), (2, 2048, 2048), "float32"),
    "gelu": (rs.nn.functional.gelu, (1 << 22,), "float32"),
    "normal quantiles": (lambda x: (x / 2).erfinv(), (1 << 20,), "float32"),
    "integer product": (lambda counts: counts @ counts, (512, 512), "int32"),
    "buckets": (lambda ids: ids // 7, (1 << 22,), "int64"),
}


class Jobs:
    params = (tuple(JOBS), ("eager", "compiled"))
    param_names = ("job", "mode")

    def setup(self, job, mode):
        function, shape, dtype = JOBS[job]
        self.job, self.input = rs.compile(function) if mode == "compiled" else function, rs.ones(shape, dtype=dtype)
        self.job(self.input)

    def time_job(self, _job, _mode):
        self.job(self.input)

    peakmem_job = time_job
