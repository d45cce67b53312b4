"""The training loop."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from heapq import nlargest
from itertools import chain
from random import Random

import torch
from rich.progress import track
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from agents.extraction.local.labels import LABELS
from streams.model.local.tokens import Tokens, WindowTokenizer
from training.examples import Example
from training.network import HEAD_NAMES, Network
from training.noise import is_a_remark, vary, with_a_remark

_BATCH = 16
_WARM_UP = 0.03
# The heads start from nothing, so they learn this much faster than the encoder.
_HEAD_PACE = 8
_CENTRED_ON = 100
_EARLY_HEAD_WEIGHT = 0.15
# A label is true in about one window in thirty, and would otherwise be learnt slowly.
_TRUE_WEIGHT = 2.0
# This share of a pass's ordinary talk is the hardest met so far. The rest is drawn at random.
_HARD_SHARE = 0.3


@dataclass(frozen=True)
class Plan:
    passes: int
    rate: float
    ordinary_a_pass: int
    seed: int
    # Score all ordinary talk first, which finds hard windows only if the model is already trained.
    mine: bool
    bfloat16: bool


def fit(
    network: Network,
    tokenizer: WindowTokenizer,
    examples: Sequence[Example],
    ordinary: Sequence[Example],
    plan: Plan,
    after_pass: Callable[[int, float], None],
) -> None:
    """Each pass takes all of `examples` and a part of `ordinary`, of which there is far more."""
    random = Random(plan.seed)
    heads = [one for name, one in network.trained.items() if name.startswith(HEAD_NAMES)]
    encoder = [one for name, one in network.trained.items() if not name.startswith(HEAD_NAMES)]
    groups = [{"params": encoder, "pace": 1}, {"params": heads, "pace": _HEAD_PACE}]
    optimiser = torch.optim.AdamW(groups, weight_decay=0.01, fused=True)
    talk = [one.windows[0].callee for one in ordinary if "interested" in one.targets]
    remarks = list(filter(is_a_remark, examples))
    sampled = min(plan.ordinary_a_pass, len(ordinary))
    # For each example, the highest logit that the model last gave to a label that is false.
    hardness: dict[Example, float] = {}
    if plan.mine and ordinary:
        hardness |= _hardness(logits_of(network, tokenizer, ordinary), ordinary)
    for done in range(plan.passes):
        met = [one for one in ordinary if one in hardness]
        hardest = nlargest(int(sampled * _HARD_SHARE), met, key=hardness.__getitem__)
        varied = [with_a_remark(example, remarks, random) for example in examples]
        chosen = [*varied, *hardest, *random.sample(ordinary, sampled - len(hardest))]
        batches = _shuffled_batches(chosen, random)
        typical = [batch[0].windows[0] for batch in batches[:_CENTRED_ON]]
        network.centre_on([tokenizer.encode(window.agent, window.callee) for window in typical])
        network.train()
        total = 0.0
        for step, batch in enumerate(track(batches, f"Pass {done + 1}", transient=True)):
            progress = (done + step / len(batches)) / plan.passes
            rate = plan.rate * min(progress / _WARM_UP, (1 - progress) / (1 - _WARM_UP))
            for group in optimiser.param_groups:
                group["lr"] = group["pace"] * rate
            windows = chain.from_iterable(example.windows for example in batch)
            with torch.autocast("cpu", torch.bfloat16, enabled=plan.bfloat16):
                early, last = network([tokenizer.encode(*vary(w, talk, random)) for w in windows])
            last_of_each = _highest(last, batch)
            main_loss = _loss(last_of_each, batch)
            loss = main_loss + _EARLY_HEAD_WEIGHT * _loss(_highest(early, batch), batch)
            optimiser.zero_grad()
            loss.backward()  # type: ignore[no-untyped-call]
            torch.nn.utils.clip_grad_norm_(network.trained.values(), 1.0)
            optimiser.step()
            total += main_loss.item()
            hardness |= _hardness(last_of_each.detach(), batch)
        after_pass(done + 1, total / len(batches))


@torch.inference_mode()
def logits_of(network: Network, tokenizer: WindowTokenizer, examples: Sequence[Example]) -> Tensor:
    """For each example, each label's highest logit over its windows."""
    network.eval()
    rows = []
    for batch in _batches(examples):
        windows: list[Tokens] = [
            tokenizer.encode(window.agent, window.callee)
            for example in batch
            for window in example.windows
        ]
        rows.append(_highest(network(windows)[1], batch))
    return torch.cat(rows)


def targets_of(examples: Sequence[Example]) -> Tensor:
    """1 for true, 0 for false and NaN for unknown."""
    rows = [[float(one.targets.get(label, math.nan)) for label in LABELS] for one in examples]
    return torch.tensor(rows)


def _hardness(logits: Tensor, examples: Sequence[Example]) -> dict[Example, float]:
    worst = logits.masked_fill(targets_of(examples) != 0, -torch.inf).amax(1)
    return dict(zip(examples, worst.tolist(), strict=True))


def _shuffled_batches(examples: list[Example], random: Random) -> list[Sequence[Example]]:
    """Windows of roughly one length go together, which saves padding. The jitter keeps a batch
    from holding one kind of call."""

    def rough_length(example: Example) -> float:
        longest = max(len(window.agent) + len(window.callee) for window in example.windows)
        return longest * random.uniform(0.6, 1.4)

    batches = list(_batches(sorted(examples, key=rough_length)))
    random.shuffle(batches)
    return batches


def _batches(examples: Sequence[Example]) -> Iterator[Sequence[Example]]:
    return (examples[start : start + _BATCH] for start in range(0, len(examples), _BATCH))


def _highest(logits: Tensor, batch: Sequence[Example]) -> Tensor:
    return torch.stack([its.amax(0) for its in logits.split([len(one.windows) for one in batch])])


def _loss(logits: Tensor, batch: Sequence[Example]) -> Tensor:
    targets = targets_of(batch)
    weights = torch.where(targets.isnan(), 0.0, 1 + (_TRUE_WEIGHT - 1) * targets)
    losses = binary_cross_entropy_with_logits(
        logits, targets.nan_to_num(), weights, reduction="sum"
    )
    return losses / len(batch)
