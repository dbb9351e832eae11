"""Fourier transforms. A case is a shape, and what makes the call from a library and a tensor of that shape."""

import numpy as np

from .cases import timing


def spectrogram(size, hop):
    def prepare(library, x):
        window = library.hann_window(size)
        return lambda: library.stft(x, size, hop, window=window, return_complex=True)

    return prepare


def resynthesis(size, hop):
    def prepare(library, x):
        spectra, window = spectrogram(size, hop)(library, x)(), library.hann_window(size)
        return lambda: library.istft(spectra, size, hop, window=window)

    return prepare


def transform(name, after=None):
    def prepare(library, x):
        x = getattr(library.fft, after)(x) if after else x
        return lambda: getattr(library.fft, name)(x)

    return prepare


CASES = {
    "stft of a minute of speech": ((960_000,), spectrogram(400, 160)),
    "stft of a second of speech": ((16_000,), spectrogram(400, 160)),
    "stft of a batch": ((16, 64_000), spectrogram(512, 128)),
    "stft of stereo music": ((2, 441_000), spectrogram(2048, 512)),
    "istft of a batch": ((16, 64_000), resynthesis(512, 128)),
    "rfft of rows": ((4096, 512), transform("rfft")),
    "fft of rows": ((4096, 512), transform("fft")),
    "ifft of rows": ((4096, 512), transform("ifft", after="fft")),
    "fft2 of images": ((8, 480, 640), transform("fft2")),
    "irfft2 of images": ((8, 480, 640), transform("irfft2", after="rfft2")),
    "rfftn of a volume": ((96, 128, 160), transform("rfftn")),
}


def call_for(library, case):
    shape, prepare = CASES[case]
    return prepare(library, library.tensor(np.random.default_rng(0).standard_normal(shape, np.float32)))


class Spectra(timing(CASES, call_for)):
    """Each transform."""
