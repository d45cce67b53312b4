"""The local model's runtime: its files, its ONNX graph and the thread that runs it."""
