"""Markers: what the agent should do differently next time to win.

Workers import this package, so it leaves out `comparison` and `playbook`, which load SciPy.
"""

from agents.markers.profile import build_profile, with_outcome

__all__ = ["build_profile", "with_outcome"]
