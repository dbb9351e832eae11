"""`examples/log_mel.py`, against PyTorch's `stft` and filters that NumPy interpolates."""

import runpy
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile
import torch

EXAMPLE = str(Path(__file__).parents[2] / "examples/log_mel.py")


@pytest.fixture
def run_on(tmp_path, monkeypatch):
    def call(samples, *arguments, rate=16000, **format):
        soundfile.write(tmp_path / "in.wav", samples / 32768 if format else samples, rate, **format)
        monkeypatch.setattr(sys, "argv", [EXAMPLE, str(tmp_path / "in.wav"), str(tmp_path / "out.npy"), *arguments])
        runpy.run_path(EXAMPLE, run_name="__main__")
        return np.load(tmp_path / "out.npy")

    return call


def expected_features(samples, bands):
    mels = np.linspace(0, 15 + 27 * np.log(8) / np.log(6.4), bands + 2)
    corners = np.where(mels < 15, mels * 200 / 3, 1000 * 6.4 ** ((mels - 15) / 27))
    triples = np.lib.stride_tricks.sliding_window_view(corners, 3)
    filters = np.array([np.interp(np.arange(201) * 40, at, [0, 2 / (at[2] - at[0]), 0]) for at in triples])
    signal = torch.tensor(np.pad(samples.mean(1) / 32768, (0, 480000))[:480000])
    window = torch.hann_window(400, dtype=torch.float64)
    power = torch.stft(signal, 400, 160, window=window, return_complex=True)[:, :-1].abs().numpy() ** 2
    levels = np.log10(np.maximum(filters @ power, 1e-10))
    return (np.maximum(levels, levels.max() - 8) + 4) / 4


@pytest.mark.parametrize(("seconds", "channels", "bands"), [(2, 1, 80), (31, 2, 128)])
def test_a_noisy_chirp(run_on, seconds, channels, bands):
    time = np.arange(seconds * 16000)[:, None] / 16000
    noise = np.random.default_rng(0).normal(0, 300, (len(time), channels))
    samples = (9000 * np.sin(700 * time**2) + noise).astype(np.int16)
    features = run_on(samples, "--bands", str(bands))
    assert (features.shape, features.dtype) == ((bands, 3000), np.float32)
    np.testing.assert_allclose(features, expected_features(samples, bands), atol=1e-3)


@pytest.mark.parametrize(("format", "subtype"), [("WAV", "FLOAT"), ("WAVEX", "PCM_24"), ("FLAC", "PCM_24")])
def test_other_encodings_give_the_same(run_on, format, subtype):
    samples = np.random.default_rng(0).integers(-9000, 9000, (8000, 2), np.int16)
    np.testing.assert_allclose(
        run_on(samples, format=format, subtype=subtype), expected_features(samples, 80), atol=1e-3
    )


@pytest.mark.parametrize(("count", "rate", "reason"), [(9, 44100, "at 44100 Hz"), (0, 16000, "no samples")])
def test_an_unfit_file_is_refused(run_on, tmp_path, capsys, count, rate, reason):
    with pytest.raises(SystemExit):
        run_on(np.zeros((count, 1), np.int16), rate=rate)
    assert reason in capsys.readouterr().err
    assert not (tmp_path / "out.npy").exists()
