"""Turn speech into Whisper's input: a float32 log-mel spectrogram of shape (bands, 3000), in a .npy file.

    python examples/log_mel.py speech.wav features.npy

The file must be sampled at 16 kHz. Its channels are averaged, and it is cut or padded to 30 seconds.
"""

import argparse
import math
from pathlib import Path

import numpy as np
import soundfile

import restride as rs
import restride.nn.functional as F

RATE = 16_000  # samples a second
SAMPLES = 30 * RATE
FRAME, HOP = 400, 160  # samples: 25 ms, every 10 ms
DECADES = 8  # of power that are kept below the loudest

# Slaney's mel scale is linear up to a knee, and logarithmic above it.
KNEE_HERTZ, KNEE_MELS, GROWTH_PER_MEL = 1000, 15, math.log(6.4) / 27


def read_sound(path: Path) -> rs.Tensor:
    """The first 30 seconds, as one channel whose full scale is 1."""
    with path.open("rb") as file, soundfile.SoundFile(file) as sound:
        if sound.samplerate != RATE:
            raise ValueError(f"expected samples at {RATE} Hz, got them at {sound.samplerate} Hz")
        frames = sound.read(SAMPLES, "float32", always_2d=True)
    if not len(frames):
        raise ValueError("it holds no samples")
    return rs.from_numpy(frames).mean(1)


def mel_filters(bands: int) -> rs.Tensor:
    """Triangles of equal area that are evenly spaced in mels, with a column for each frequency of a frame."""
    highest = KNEE_MELS + math.log(RATE / 2 / KNEE_HERTZ) / GROWTH_PER_MEL
    mels = rs.linspace(0, highest, bands + 2, dtype=rs.float64)[:, None]
    corners = KNEE_HERTZ * rs.where(mels < KNEE_MELS, mels / KNEE_MELS, rs.exp(GROWTH_PER_MEL * (mels - KNEE_MELS)))
    low, peak, high = corners[:-2], corners[1:-1], corners[2:]
    hertz = rs.linspace(0, RATE / 2, FRAME // 2 + 1, dtype=rs.float64)
    triangles = rs.minimum((hertz - low) / (peak - low), (high - hertz) / (high - peak)).relu()
    return (triangles * 2 / (high - low)).float()


def log_mel(samples: rs.Tensor, bands: int) -> rs.Tensor:
    padded = F.pad(samples, (0, SAMPLES - len(samples)))
    spectra = rs.stft(padded, FRAME, HOP, window=rs.hann_window(FRAME), return_complex=True)
    levels = (mel_filters(bands) @ spectra[:, :-1].abs().square()).clamp(min=1e-10).log10()
    return (rs.maximum(levels, levels.max() - DECADES) + 4) / 4


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("source", type=Path, help="a sound file, such as WAV or FLAC")
    parser.add_argument("target", type=Path, help="the .npy file to create, which must not exist")
    parser.add_argument("--bands", type=int, choices=(80, 128), default=80, help="128 from large-v3 on; default: 80")
    options = parser.parse_args()
    try:
        features = log_mel(read_sound(options.source), options.bands)
        with options.target.open("xb") as file:
            np.save(file, features.numpy())
    except (soundfile.LibsndfileError, ValueError) as error:
        parser.error(f"cannot use {options.source}: {getattr(error, 'error_string', error)}")
    except OSError as error:
        parser.error(str(error))
    print(f"Wrote {options.target}: shape {tuple(features.shape)}, float32")


if __name__ == "__main__":
    main()
