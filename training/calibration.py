"""Platt scaling: makes each label's score a probability, on calls that were not trained on."""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

# Pulls each label towards no change, so that one with few examples is not fitted to chance.
_SCALE_PRIOR, _SHIFT_PRIOR = 10.0, 1.0


def calibrate(logits: Tensor, targets: Tensor) -> dict[str, Tensor]:
    """The scale and shift of each label's logit, by their names in the adapter's file."""
    logits, known = logits.clone(), (~targets.isnan()).float()
    scale = torch.ones(logits.shape[1], requires_grad=True)
    shift = torch.zeros(logits.shape[1], requires_grad=True)
    optimiser = torch.optim.LBFGS([scale, shift], max_iter=200, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimiser.zero_grad()
        total = binary_cross_entropy_with_logits(
            logits * scale + shift, targets.nan_to_num(), known, reduction="sum"
        )
        total += _SCALE_PRIOR * (scale - 1).square().sum() + _SHIFT_PRIOR * shift.square().sum()
        total.backward()
        return total

    optimiser.step(loss)
    return {"calibration.scale": scale.detach(), "calibration.shift": shift.detach()}
