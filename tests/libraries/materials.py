"""The names that calls use: the libraries, inputs, and drivers for what takes more than a line."""

# ruff: noqa: F401
import copy
import functools
import importlib
import inspect
import io
import pickle
import tempfile
from collections import OrderedDict
from types import SimpleNamespace

import diffusers
import numpy as np
import skimage.data
import torch
import torchaudio.functional as AF
import torchaudio.transforms as AT
import transformers
from PIL import Image
from torchaudio.compliance import kaldi
from torchvision import io as files, ops, transforms as v1, tv_tensors, utils
from torchvision.transforms import InterpolationMode as Mode, functional as F1, v2
from torchvision.transforms.v2 import functional as F2

PHOTO, OTHER_PHOTO = Image.fromarray(skimage.data.coffee()), Image.fromarray(skimage.data.astronaut()[:500, 60:390])
MEAN, STD = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]
RATE = 16000
CORNERS, MOVED = [[0, 0], [149, 0], [149, 99], [0, 99]], [[9, 4], [140, 12], [131, 95], [3, 88]]


def noise(*shape, seed=0):
    return torch.from_numpy(np.random.default_rng(seed).standard_normal(shape, np.float32))


@functools.cache
def _arrays():
    rng, time = np.random.default_rng(0), np.arange(RATE) / RATE
    sound = 0.4 * np.sin(2 * np.pi * np.outer([220, 330], time + time**2)) + 0.05 * rng.standard_normal((2, RATE))
    starts, sides = rng.uniform(0, 60, (300, 2)), rng.uniform(4, 39, (300, 2))
    pixels = np.asarray(PHOTO.resize((150, 100))).transpose(2, 0, 1).copy()
    return {
        "image": pixels,
        "floats": (pixels / 255).astype(np.float32),
        "wave": sound.astype(np.float32),
        "boxes": np.hstack([starts, starts + sides]).astype(np.float32),
        "scores": rng.random(300, np.float32),
        "labels": rng.integers(0, 4, 300),
        "logits": 3 * rng.standard_normal((2, 500), np.float32),
        "ids": rng.integers(0, 6, (2, 24)),
    }


def inputs():
    """New tensors for each call, since some write to theirs."""
    return {name: torch.from_numpy(array.copy()) for name, array in _arrays().items()} | {
        "picture": PHOTO.resize((150, 100))
    }


def sample():
    """What a detector trains on."""
    given, canvas = inputs(), (100, 150)
    return {
        "image": tv_tensors.Image(given["image"]),
        "boxes": tv_tensors.BoundingBoxes(given["boxes"][:9], format="XYXY", canvas_size=canvas),
        "mask": tv_tensors.Mask(given["image"][0] // 64),
        "points": tv_tensors.KeyPoints(given["boxes"][:9, :2], canvas_size=canvas),
        "labels": given["labels"][:9],
    }


def often(transform, *arguments):
    """Enough draws to take most branches of a random transform."""
    return [transform(*arguments) for _ in range(6)]


def stored(mode, format, orientation=1):
    exif, file = Image.Exif(), io.BytesIO()
    exif[0x0112] = orientation
    PHOTO.convert(mode).save(file, format, exif=exif)
    return torch.frombuffer(bytearray(file.getvalue()), dtype=torch.uint8)


def from_path(processor):
    with tempfile.TemporaryDirectory() as folder:
        processor.save_pretrained(folder)
        PHOTO.save(path := f"{folder}/photo.jpg")
        return transformers.AutoImageProcessor.from_pretrained(folder)(path, return_tensors="pt")


def spectrum():
    return torch.stft(noise(3, 4000), 128, window=torch.hann_window(128), return_complex=True)


def load(path):
    """One of transformers' classes, by its place among the models."""
    module, _, name = path.rpartition(".")
    return getattr(importlib.import_module(f"transformers.models.{module}"), name)


def extract(extractor, **options):
    """Two sounds of different lengths."""
    wave = _arrays()["wave"]
    rate = getattr(extractor, "sampling_rate", RATE)
    return extractor([wave[0], wave[1, :11000]], sampling_rate=rate, return_tensors="pt", **options)


def detections():
    boxes, masks = noise(1, 12, 4, seed=1).sigmoid() / 2, 4 * noise(1, 12, 24, 24, seed=2)
    logits = 4 * noise(1, 12, 6)
    return SimpleNamespace(
        logits=logits, pred_boxes=boxes, pred_masks=masks, class_queries_logits=logits, masks_queries_logits=masks
    )


def instances(processor):
    """They come in the order of `topk(sorted=False)`, which PyTorch leaves open."""
    (found,) = processor.post_process_instance_segmentation(detections(), 0.3, return_binary_maps=True)
    scored = [
        (each["score"], each["label_id"], mask) for each, mask in zip(found["segments_info"], found["segmentation"])
    ]
    return sorted(scored, key=lambda each: each[0])


def denoise(name, steps=6, **config):
    """A whole run of a scheduler, around a model that halves its input."""
    scheduler = getattr(diffusers, name)(**config)
    scheduler.set_timesteps(steps)
    latents = noise(1, 4, 8, 8) * getattr(scheduler, "init_noise_sigma", 1)
    options = {"generator": torch.Generator().manual_seed(1)}
    options = options if "generator" in inspect.signature(scheduler.step).parameters else {}
    for time in scheduler.timesteps:
        given = scheduler.scale_model_input(latents, time) if hasattr(scheduler, "scale_model_input") else latents
        latents = scheduler.step(given / 2, time, latents, **options)[0]
    return latents, scheduler.timesteps


def export_classifier(name, folder):
    """Save a model as ONNX beside its settings, and a photograph. The result is the model's own best guess."""
    model = transformers.AutoModelForImageClassification.from_pretrained(name)
    processor = transformers.AutoImageProcessor.from_pretrained(name)
    model.config.save_pretrained(folder)
    processor.save_pretrained(folder)
    PHOTO.save(f"{folder}/photo.png")
    pixels = processor(PHOTO, return_tensors="pt").pixel_values
    torch.onnx.export(model, pixels, f"{folder}/onnx/model.onnx", input_names=["pixel_values"], dynamo=False)
    chance, index = model(pixels).logits[0].softmax(0).max(0)
    return f"{chance.item():6.1%}  {model.config.id2label[index.item()]}"
