"""Invented calls in a dialer's mix, for demos, fault tests and benchmarks."""

from aftercall.commands.rehearsal.calls import rehearsal_calls

__all__ = ["rehearsal_calls"]
