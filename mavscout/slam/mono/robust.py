"""The robust kernel, whose shape follows how stable a pixel has been."""

from typing import NamedTuple

import numpy as np

from mavscout.core.kernel import inline


class RobustKernel(NamedTuple):
    """Barron's general robust loss. Its shape `alpha` is given with each residual."""

    scale: float
    """Residuals within this many standard deviations count almost in full."""
    huber: bool = False
    """Huber's kernel everywhere, in place of Barron's."""


@inline
def robust_weight(squared: float, alpha: float, kernel: RobustKernel) -> float:
    """The weight of a residual r in reweighted least squares, rho'(r) / r, given r squared.

    Barron's family is least squares at alpha = 2, smooth L1 at 1, Cauchy at 0 and Geman-McClure at -2.
    """
    ratio = squared / (kernel.scale * kernel.scale)
    if kernel.huber:
        return 1 / np.sqrt(max(ratio, 1.0))
    return np.exp((alpha / 2 - 1) * np.log(1 + ratio / max(2 - alpha, 1e-6)))
