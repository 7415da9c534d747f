"""Powers and logarithms that vectorise: a polynomial for the fraction, and the whole part in the exponent's bits."""

import numpy as np
from numpy import float32

from archc.kernels.jit import kernel

_ROOT_HALF_BITS = 0x3F3504F3


@kernel
def power_of_two(x: float32) -> float32:
    """To 2e-7, from 2⁻⁶⁰ up: smaller results would soon make denormals, which are slow."""
    whole = np.rint(max(x, float32(-60)))
    f = max(x, float32(-60)) - whole
    high = float32(0.0555074291) + f * (float32(0.00967550765) + f * float32(0.00132670189))
    fraction = float32(1.00000007) + f * (float32(0.693146949) + f * (float32(0.240221209) + f * high))
    return fraction * np.int32((np.int32(whole) + 127) << 23).view(float32)


@kernel
def logarithm(x: float32) -> float32:
    """To base two, of a positive number."""
    bits = float32(x).view(np.int32)
    whole = np.int32(bits - _ROOT_HALF_BITS) >> 23
    fraction = np.int32(bits - (whole << 23)).view(float32)  # from √½ to √2
    t = (fraction - float32(1)) / (fraction + float32(1))
    u = t * t  # the series of 2·artanh(t) / ln 2
    series = float32(2.88539008) + u * (float32(0.961796694) + u * (float32(0.577078016) + u * float32(0.412198583)))
    return float32(whole) + t * series
