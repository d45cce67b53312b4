"""The shape of the base encoder, which training and the ONNX graph must agree on."""

LAYERS = 6
# An early head reads the output of this many layers. Where it is sure, the rest are skipped.
EARLY_LAYERS = 2
WIDTH = 384
HEADS = 12
MATRICES = (
    "attention.self.query",
    "attention.self.key",
    "attention.self.value",
    "attention.output.dense",
    "intermediate.dense",
    "output.dense",
)
