"""Whole jobs that also select, sort, count, scatter, draw, filter or warp, in the form of `benchmarks/jobs.py`."""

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


def bell(torch, taps, sigma):
    weights = torch.exp(-0.5 * ((torch.arange(taps) - taps // 2) / sigma) ** 2)
    return weights / weights.sum()


@job(((64, 50_257), "float32", -2.4, 2.4))
def sample_top_k(torch, noise):
    torch.manual_seed(0)
    best = (noise**3 / 0.7).topk(40)
    return best.values.gather(1, torch.multinomial(best.values.softmax(-1), 1))


@job(((32, 3, 224, 224), "float32", 0, 1), tolerance=1e-5)
def mix_up_with_noise(torch, batch):
    torch.manual_seed(1)
    mixed = 0.7 * batch + 0.3 * batch[torch.randperm(len(batch))]
    return (mixed + 0.05 * torch.randn_like(mixed)).clamp(0, 1)


@job(((16, 3, 512, 512), "uint8", 0, 256), tolerance=1)
def gaussian_blur(torch, images):
    F, line = torch.nn.functional, bell(torch, 9, 1.7)
    padded = F.pad(images.float(), (4, 4, 4, 4), "reflect")
    return F.conv2d(padded, torch.outer(line, line).expand(3, 1, 9, 9), groups=3).round().byte()


@job(((16, 3, 512, 512), "uint8", 0, 256), ((16,), "float32", -0.5, 0.5), tolerance=1)
def rotate_images(torch, images, angles):
    F, cos, sin = torch.nn.functional, angles.cos(), angles.sin()
    theta = torch.stack((cos, -sin, 0 * cos, sin, cos, 0 * cos), 1).view(-1, 2, 3)
    grid = F.affine_grid(theta, images.shape, align_corners=False)
    return F.grid_sample(images.float(), grid, align_corners=False).round().byte()


@job(((1, 1, 128, 192, 192), "float32", 0, 1), tolerance=1e-5)
def smooth_volume(torch, volume):
    F, line = torch.nn.functional, bell(torch, 7, 1.2)
    for shape in (7, 1, 1), (1, 7, 1), (1, 1, 7):
        volume = F.conv3d(volume, line.view(1, 1, *shape), padding="same")
    return volume


@job(((2, 44_100 * 60), "float32", -1, 1), ((160, 1, 475), "float32", -0.05, 0.05), tolerance=1e-4)
def resample_audio(torch, wave, phases):
    F = torch.nn.functional
    return F.conv1d(F.pad(wave, (17, 458))[:, None], phases, stride=441).transpose(1, 2).reshape(2, -1)


@job(((8, 480_000), "float32", -1, 1), ((128, 201), "float32", 0, 0.02), tolerance=1e-4)
def whisper_features(torch, wave, filters):
    power = torch.stft(wave, 400, 160, window=torch.hann_window(400), return_complex=True)[..., :-1].abs() ** 2
    x = (filters @ power).clamp(min=1e-10).log10()
    return (torch.maximum(x, x.amax((1, 2), keepdim=True) - 8) + 4) / 4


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
