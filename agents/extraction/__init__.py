"""Extraction: the phrase list, then at most one request to the model."""
