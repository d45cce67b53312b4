"""The work behind `aftercall rules`."""

from aftercall.rules.keeping import forget_calls

__all__ = ["forget_calls"]
