"""Dispositions for the finished calls of AI voice agents."""
