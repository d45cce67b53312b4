"""Dispositions for the finished calls of AI voice agents.

The names in `__all__` are the public Python API. Everything else may change in any release.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from aftercall.library import BadRecord, CallRecord, DispositionEvent, decide

__all__ = ["BadRecord", "CallRecord", "DispositionEvent", "decide"]


def __getattr__(name: str) -> object:
    # Loaded on first use, so that the command line starts without them.
    if name in __all__:
        return getattr(import_module("aftercall.library"), name)
    raise AttributeError(f"module 'aftercall' has no attribute {name!r}")
