"""The encoder in PyTorch: the frozen base, a low-rank adapter on each matrix, and the heads.

streams/model/local/graph.py builds the same network for ONNX Runtime from what `adapter` returns.
"""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from agents.extraction.local.labels import LABELS
from streams.model.local.shape import EARLY_LAYERS, HEADS, LAYERS, MATRICES, WIDTH
from streams.model.local.tokens import Tokens

RANK = 32
HEAD_NAMES = ("early_head", "head")
_DROPOUT = 0.1
# Most labels are absent from most windows, so the heads start there.
_FIRST_BIAS = -4.0


class Network(nn.Module):
    def __init__(self, base: Mapping[str, Tensor]) -> None:
        super().__init__()
        self._base = base
        # By the names that they have in the adapter's file.
        self.trained: dict[str, Tensor] = {}
        for layer in range(LAYERS):
            for matrix in MATRICES:
                name = f"encoder.layer.{layer}.{matrix}"
                outputs, inputs = base[f"{name}.weight"].shape
                self.trained[f"{name}.down"] = torch.randn(RANK, inputs) / (3 * inputs) ** 0.5
                self.trained[f"{name}.up"] = torch.zeros(outputs, RANK)
        self.trained["embeddings.speaker"] = torch.zeros(2, WIDTH)
        for head in HEAD_NAMES:
            self.trained[f"{head}.weight"] = torch.zeros(len(LABELS), 2 * WIDTH)
            self.trained[f"{head}.bias"] = torch.full([len(LABELS)], _FIRST_BIAS)
        for tensor in self.trained.values():
            tensor.requires_grad_()
        self._centres = {head: torch.zeros(2 * WIDTH) for head in HEAD_NAMES}
        self._last_pooled: dict[str, Tensor] = {}

    def adapter(self) -> dict[str, Tensor]:
        tensors = {name: tensor.detach() for name, tensor in self.trained.items()}
        for head, centre in self._centres.items():
            tensors[f"{head}.bias"] = tensors[f"{head}.bias"] - tensors[f"{head}.weight"] @ centre
        return {name: tensor.half() for name, tensor in tensors.items()}

    @torch.no_grad()
    def centre_on(self, windows: Sequence[Tokens]) -> None:
        """Have the heads read differences from these windows' mean, and give the same logits.

        The pooled states share a large offset. Left in, it moves every logit at each step.
        """
        self.eval()
        self(windows)
        for head, old in self._centres.items():
            self._centres[head] = new = self._last_pooled[head].mean(0)
            self.trained[f"{head}.bias"] += self.trained[f"{head}.weight"] @ (new - old)

    @torch.no_grad()
    def start_from(self, adapter: Mapping[str, Tensor]) -> None:
        for name, tensor in self.trained.items():
            tensor.copy_(adapter[name])

    def forward(self, windows: Sequence[Tokens]) -> tuple[Tensor, Tensor]:
        """The logits of the early head and of the last, a row for each window."""
        lengths = torch.tensor([len(window.ids) for window in windows])
        positions = torch.arange(int(lengths.max())).expand(len(windows), -1)
        present = positions < lengths[:, None]
        callee = present & (positions >= torch.tensor([[w.callee_start] for w in windows]))
        # Tokens stand end to end, so that no time goes on padding except in attention.
        ids = torch.tensor([token for window in windows for token in window.ids])
        speaker = self._base["embeddings.token_type_embeddings.weight"]
        states = self._norm(
            "embeddings",
            self._base["embeddings.word_embeddings.weight"][ids]
            + self._base["embeddings.position_embeddings.weight"][positions[present]]
            + (speaker + self.trained["embeddings.speaker"])[callee[present].long()],
        )
        for layer in range(LAYERS):
            states = self._layer(f"encoder.layer.{layer}", states, present)
            if layer + 1 == EARLY_LAYERS:
                early = self._head("early_head", _padded(states, present), callee)
        return early.float(), self._head("head", _padded(states, present), callee).float()

    def _layer(self, name: str, states: Tensor, present: Tensor) -> Tensor:
        query, key, value = (
            _padded(self._linear(f"{name}.attention.self.{part}", states), present)
            .unflatten(2, (HEADS, -1))
            .transpose(1, 2)
            for part in ("query", "key", "value")
        )
        # PyTorch's fused attention is several times slower on such short windows.
        with torch.autocast("cpu", enabled=False):
            scores = query.float() @ key.float().mT / query.shape[-1] ** 0.5
            scores = scores.masked_fill(~present[:, None, None, :], -torch.inf)
            attended = scores.softmax(-1) @ value.float()
        attended = attended.transpose(1, 2).flatten(2).flatten(0, 1)
        attended = attended.index_select(0, _places(present))
        attended = self._dropout(self._linear(f"{name}.attention.output.dense", attended))
        states = self._norm(f"{name}.attention.output", states + attended)
        inner = functional.gelu(self._linear(f"{name}.intermediate.dense", states))
        outer = self._dropout(self._linear(f"{name}.output.dense", inner))
        return self._norm(f"{name}.output", states + outer)

    def _head(self, name: str, states: Tensor, callee: Tensor) -> Tensor:
        """Only the callee's tokens are pooled: the agent's words are context, never evidence."""
        mean = (states * callee[..., None]).sum(1) / callee.sum(1, keepdim=True)
        peak = states.masked_fill(~callee[..., None], -torch.inf).amax(1)
        self._last_pooled[name] = torch.cat([mean, peak], 1)
        pooled = self._dropout(self._last_pooled[name] - self._centres[name])
        return functional.linear(
            pooled, self.trained[f"{name}.weight"], self.trained[f"{name}.bias"]
        )

    def _linear(self, name: str, states: Tensor) -> Tensor:
        frozen = functional.linear(states, self._base[f"{name}.weight"], self._base[f"{name}.bias"])
        narrow = functional.linear(states, self.trained[f"{name}.down"])
        return torch.addmm(frozen, narrow, self.trained[f"{name}.up"].T)

    def _norm(self, name: str, states: Tensor) -> Tensor:
        weight, bias = (self._base[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return functional.layer_norm(states, [WIDTH], weight, bias, eps=1e-12)

    def _dropout(self, states: Tensor) -> Tensor:
        return functional.dropout(states, _DROPOUT, self.training)


def _places(present: Tensor) -> Tensor:
    return present.flatten().nonzero().flatten()


def _padded(states: Tensor, present: Tensor) -> Tensor:
    rows = states.new_zeros(present.numel(), states.shape[1])
    return rows.index_copy(0, _places(present), states).unflatten(0, tuple(present.shape))
