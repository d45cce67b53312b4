"""The work behind `aftercall rules`."""

from aftercall.commands.rules.stored import forget_calls

__all__ = ["forget_calls"]
