"""Operations that torchvision and torchaudio keep in compiled extensions, under the signatures that they have there."""

from ..dtypes import float64
from ..ops.movement.joins import cat
from ..ops.order import suppression
from ..ops.scans.feedback import fed_back
from ..tensor_class import Tensor
from .subclasses import overridable

nms = overridable(suppression.nms, __name__)


def lfilter(signal: Tensor, flipped_weights: Tensor, padded_output: Tensor) -> None:
    """The recursive half of a filter. The last weight is that of the output itself, which is 1."""
    order = flipped_weights.size(1) - 1
    padded_output[..., order:] = fed_back(signal, flipped_weights[:, :order])


def overdrive(waveform: Tensor, distorted: Tensor, last_in: Tensor, _last_out: Tensor, output: Tensor) -> None:
    """Mix the waveform with its distortion, from which a leaky sum of the steps has taken the constant part."""
    steps = distorted - cat([last_in[:, None], distorted[:, :-1]], 1)
    centred = fed_back(steps.double(), steps.new_full((1, 1), -0.995, dtype=float64))
    output.copy_(waveform * 0.5 + centred * 0.75)
