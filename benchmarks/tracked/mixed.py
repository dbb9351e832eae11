"""Whole jobs that also select, sort, count, scan or scatter. They have the form of those in `benchmarks/jobs.py`."""

import math

import numpy as np

import restride as rs

JOBS = {}


def job(*inputs, tolerance=0, outliers=0):
    def declare(function):
        function.inputs, function.tolerance, function.outliers = inputs, tolerance, outliers
        JOBS[function.__name__] = function
        return function

    return declare


@job(((8, 128_256), "float32", -2.4, 2.4), tolerance=1e-5, outliers=16)
def filter_top_p(torch, noise):
    ranked, order = (noise**3 / 0.8).sort(descending=True, stable=True)
    beyond = ranked.softmax(-1).cumsum(-1) > 0.9
    dropped = torch.zeros_like(beyond).scatter(1, order, beyond)
    return noise.masked_fill(dropped, -math.inf).softmax(-1)


@job(((8, 84, 8400), "float32", 0, 1))
def decode_detections(torch, output):
    found = []
    for rows in output.transpose(1, 2):
        score, label = rows[:, 4:].max(1)
        kept = torch.cat((rows[:, :4], score[:, None], label[:, None]), 1)[score > 0.998]
        kept = kept[kept[:, 4].argsort(descending=True, stable=True)[:300]]
        centre, half = kept[:, :2], kept[:, 2:4] / 2
        found.append(torch.cat((centre - half, centre + half, kept[:, 4:]), 1))
    return torch.cat(found)


@job(((4, 1024, 2048), "uint8", 0, 19), ((4, 1024, 2048), "uint8", 0, 22))
def confusion_matrix(torch, predicted, truth):
    labelled = truth < 19
    return torch.bincount(truth[labelled].long() * 19 + predicted[labelled], minlength=361).view(19, 19)


@job(((3, 1024, 4096), "bfloat16", -1, 1), tolerance=1e-2)
def merge_by_ties(torch, deltas):
    flat = deltas.flatten(1)
    bar = flat.abs().kthvalue(int(0.8 * flat.shape[1]), 1, keepdim=True).values
    trimmed = flat * (flat.abs() >= bar)
    agrees = trimmed.sign() == trimmed.sum(0).sign()
    return (trimmed * agrees).sum(0) / agrees.sum(0).clamp(min=1)


@job(((128, 240, 240), "int16", -400, 2000), tolerance=1e-4)
def clip_to_percentiles(torch, scan):
    tissue = scan[scan > 0].float()
    low, high = torch.quantile(tissue, torch.tensor([0.005, 0.995]))
    return (scan.float().clamp(low, high) - tissue.mean()) / tissue.std()


@job(((3, 2160, 3840), "uint8", 20, 180))
def equalise_histogram(torch, image):
    planes = []
    for plane in image:
        below = torch.bincount(plane.flatten(), minlength=256).cumsum(0)
        planes.append((below * 255 // plane.numel()).byte()[plane.long()])
    return torch.stack(planes)


@job(((1_000_000, 3), "float32", 0, 50), tolerance=1e-4)
def average_voxels(torch, points):
    cell = (points / 0.8).long()
    _, which, counts = torch.unique(
        cell[:, 0] << 20 | cell[:, 1] << 10 | cell[:, 2], return_inverse=True, return_counts=True
    )
    return torch.zeros(len(counts), 3).index_add_(0, which, points) / counts[:, None]


class MixedJobs:
    params = (tuple(JOBS), ("eager", "compiled"))
    param_names = ("job", "mode")

    def setup(self, name, mode):
        rng, function = np.random.default_rng(0), JOBS[name]
        self.inputs = [
            rs.tensor(rng.uniform(low, high, shape), dtype=dtype) for shape, dtype, low, high in function.inputs
        ]
        self.job = rs.compile(function) if mode == "compiled" else function
        self.job(rs, *self.inputs)

    def time_job(self, _name, _mode):
        self.job(rs, *self.inputs)

    peakmem_job = time_job
