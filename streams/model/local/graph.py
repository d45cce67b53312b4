"""Merges the adapter into the base encoder, and writes the result as ONNX with 8-bit weights.

The usual dynamic quantisation takes one scale for a whole batch, so a call's scores would depend
on the calls that were read with it. Here each token has its own scale.
"""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray

from streams.model.local.shape import EARLY_LAYERS, HEADS, LAYERS

Array = NDArray[Any]

# With weights of 7 bits, sums of two products cannot overflow on x86 processors without VNNI.
_WEIGHT_STEPS = 63
_HEADER = '<ir_version: 9, opset_import: ["" : 18, "com.microsoft" : 1]>'
# `present` marks the tokens that are not padding, and `callee` those of the callee.
_MASKS = "int32[windows, tokens] present, bool[windows, tokens] callee"
_STATES = "float[windows, tokens, width]"


def first_half(base: Callable[[str], Array], adapter: Mapping[str, Array]) -> bytes:
    """From token ids to the early head's logits, and the states that `second_half` takes."""
    graph = _Graph(base, adapter)
    states = graph.embeddings()
    for layer in range(EARLY_LAYERS):
        states = graph.layer(f"encoder.layer.{layer}", states)
    graph.lines.append(f"states = Identity({states})")
    graph.head("early_head", states)
    inputs = f"int64[windows, tokens] ids, int64[tokens] positions, {_MASKS}"
    return graph.model(inputs, f"float[windows, labels] logits, {_STATES} states")


def second_half(base: Callable[[str], Array], adapter: Mapping[str, Array]) -> bytes:
    graph = _Graph(base, adapter)
    states = "states"
    for layer in range(EARLY_LAYERS, LAYERS):
        states = graph.layer(f"encoder.layer.{layer}", states)
    graph.head("head", states)
    return graph.model(f"{_STATES} states, {_MASKS}", "float[windows, labels] logits")


class _Graph:
    """Collects nodes in ONNX's text syntax. Each method returns the name of its result."""

    def __init__(self, base: Callable[[str], Array], adapter: Mapping[str, Array]) -> None:
        self._base = base
        self._adapter = adapter
        self._weights: list[onnx.TensorProto] = []
        self.lines: list[str] = []

    def model(self, inputs: str, outputs: str) -> bytes:
        body = "\n".join(self.lines)
        model = onnx.parser.parse_model(f"{_HEADER} encoder ({inputs}) => ({outputs}) {{{body}}}")
        while self._weights:
            model.graph.initializer.append(self._weights.pop())
        return bytes(model.SerializeToString())

    def embeddings(self) -> str:
        words = self._base("embeddings.word_embeddings.weight").astype(np.float16)
        speakers = self._base("embeddings.token_type_embeddings.weight")
        speakers = speakers + self._adapter["embeddings.speaker"]
        word = self._op("Cast <to = 1>", self._op("Gather", words, "ids"))
        speaker = self._op("Gather", speakers, self._op("Cast <to = 7>", "callee"))
        place = self._op("Gather", self._base("embeddings.position_embeddings.weight"), "positions")
        return self._norm("embeddings", word, self._op("Add", speaker, place))

    def layer(self, name: str, states: str) -> str:
        quantised = self._quantised(states)
        query, key, value = (
            self._linear(f"{name}.attention.self.{part}", *quantised)
            for part in ("query", "key", "value")
        )
        attention = f"com.microsoft.MultiHeadAttention <num_heads = {HEADS}>"
        attended = self._op(attention, query, key, value, '""', "present")
        attended = self._linear(f"{name}.attention.output.dense", *self._quantised(attended))
        states = self._norm(f"{name}.attention.output", states, attended)
        inner = self._linear(f"{name}.intermediate.dense", *self._quantised(states))
        inner = self._op("com.microsoft.Gelu", inner)
        outer = self._linear(f"{name}.output.dense", *self._quantised(inner))
        return self._norm(f"{name}.output", states, outer)

    def head(self, name: str, states: str) -> None:
        tokens = np.array([1])
        counted = self._op("Cast <to = 1>", self._op("Unsqueeze", "callee", np.array([2])))
        total = self._op("ReduceSum", self._op("Mul", states, counted), tokens)
        mean = self._op("Div", total, self._op("ReduceSum", counted, tokens))
        penalty = self._op("Mul", self._op("Sub", counted, _number(1)), _number(1e4))
        peak = self._op("ReduceMax", self._op("Add", states, penalty), tokens)
        pooled = self._op("Flatten", self._op("Concat <axis = 2>", mean, peak))
        weight, bias = self._adapter[f"{name}.weight"], self._adapter[f"{name}.bias"]
        self.lines.append(f"logits = Identity({self._op('Gemm', pooled, weight.T, bias)})")

    def _quantised(self, states: str) -> tuple[str, str]:
        """The states in 8 bits, and each token's scale."""
        peak = self._op("ReduceMax", self._op("Abs", states), np.array([2]))
        scale = self._op("Div", peak, _number(127))
        steps = self._op("QuantizeLinear", self._op("Div", states, scale), _number(1), _ZERO)
        return steps, scale

    def _linear(self, name: str, steps: str, scale: str) -> str:
        change = self._adapter[f"{name}.up"] @ self._adapter[f"{name}.down"]
        weight = (self._base(f"{name}.weight") + change).T
        weight_scale = np.abs(weight).max(axis=0) / _WEIGHT_STEPS
        weight_steps = np.round(weight / weight_scale).astype(np.int8)
        product = self._op(
            "com.microsoft.MatMulIntegerToFloat",
            *(steps, weight_steps, _number(1), weight_scale, _ZERO),
        )
        return self._op("Add", self._op("Mul", product, scale), self._base(f"{name}.bias"))

    def _norm(self, name: str, states: str, added: str) -> str:
        weight, bias = (self._base(f"{name}.LayerNorm.{part}") for part in ("weight", "bias"))
        total = self._op("Add", states, added)
        return self._op("LayerNormalization <epsilon = 1e-12>", total, weight, bias)

    def _op(self, operator: str, *inputs: str | Array) -> str:
        names = [one if isinstance(one, str) else self._constant(one) for one in inputs]
        result = f"value_{len(self.lines)}"
        self.lines.append(f"{result} = {operator} ({', '.join(names)})")
        return result

    def _constant(self, array: Array) -> str:
        name = f"weight_{len(self._weights)}"
        self._weights.append(onnx.numpy_helper.from_array(array, name))
        return name


def _number(value: float) -> Array:
    return np.array(value, np.float32)


# The unsigned step that stands for zero.
_ZERO = np.array(128, np.uint8)
