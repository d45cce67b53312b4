"""The local model's side of reading a call: what it is shown, and what its scores mean."""
