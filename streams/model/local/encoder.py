"""Scores windows with ONNX Runtime. Its methods block, so they run in a thread."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnxruntime
from safetensors import safe_open

from agents.extraction.local.labels import LABELS, Scores
from agents.extraction.local.windows import Window
from streams.model.local.files import VOCABULARY, WEIGHTS
from streams.model.local.graph import Array, first_half, second_half
from streams.model.local.tokens import Tokens, WindowTokenizer

# A window is padded by its own length alone, so its scores are the same in any batch.
_PAD_TO = 4
# Larger runs are no faster, and their buffers stay in memory.
_TOKENS_A_RUN = 256
# Greetings and "yes, speaking" recur all day, so this many windows' scores are kept.
_REMEMBERED = 4096
# A window goes no further if the early head puts every label's logit below this.
DULL_BELOW = -5.0
# ONNX Runtime releases the GIL, so two runs can use two cores.
_THREADS = ThreadPoolExecutor(2, "local-model-run")


class Encoder:
    def __init__(self, folder: Path, adapter: Path) -> None:
        with safe_open(adapter, "numpy") as file:
            self.version: str = (file.metadata() or {}).get("version", adapter.stem)
            trained = {name: file.get_tensor(name).astype(np.float32) for name in file.keys()}  # noqa: SIM118
        self._scale, self._shift = trained["calibration.scale"], trained["calibration.shift"]
        self._known: dict[Tokens, Scores] = {}
        self._tokenizer = WindowTokenizer(folder / VOCABULARY.name)
        with safe_open(folder / WEIGHTS.name, "numpy") as base:
            self._first_half = _session(first_half(base.get_tensor, trained))
            self._second_half = _session(second_half(base.get_tensor, trained))

    def score(self, windows: Sequence[Window]) -> list[Scores]:
        tokens = [self._tokenizer.encode(window.agent, window.callee) for window in windows]
        if len(self._known) > _REMEMBERED:
            self._known.clear()
        runs = list(_runs([one for one in dict.fromkeys(tokens) if one not in self._known]))
        for run, unscaled in zip(runs, _THREADS.map(self._logits, runs), strict=True):
            logits = unscaled * self._scale + self._shift
            chances = (1 / (1 + np.exp(-logits.astype(np.float64)))).round(3).tolist()
            for one, row in zip(run, chances, strict=True):
                self._known[one] = dict(zip(LABELS, row, strict=True))
        return [self._known[one] for one in tokens]

    def _logits(self, run: Sequence[Tokens]) -> Array:
        length = _padded_length(run[0])
        positions = np.arange(length)
        ids = np.array([one.ids + (0,) * (length - len(one.ids)) for one in run])
        present = positions < np.array([[len(one.ids)] for one in run])
        callee = present & (positions >= np.array([[one.callee_start] for one in run]))
        masks = {"present": present.astype(np.int32), "callee": callee}
        logits: Array
        logits, states = self._first_half.run(None, {"ids": ids, "positions": positions} | masks)
        if (telling := logits.max(axis=1) >= DULL_BELOW).any():
            inputs = {name: rows[telling] for name, rows in (masks | {"states": states}).items()}
            [logits[telling]] = self._second_half.run(None, inputs)
        return logits


def _runs(windows: Sequence[Tokens]) -> Iterator[Sequence[Tokens]]:
    """Windows of one padded length, a few at a time."""
    by_length = defaultdict(list)
    for window in windows:
        by_length[_padded_length(window)].append(window)
    for length, alike in by_length.items():
        size = _TOKENS_A_RUN // length
        for start in range(0, len(alike), size):
            yield alike[start : start + size]


def _padded_length(window: Tokens) -> int:
    return -(-len(window.ids) // _PAD_TO) * _PAD_TO


def _session(model: bytes) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    # It would keep a block of memory for each shape of run.
    options.enable_mem_pattern = False
    return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
