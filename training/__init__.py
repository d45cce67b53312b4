"""Trains and measures the local model. It is not part of the wheel."""
