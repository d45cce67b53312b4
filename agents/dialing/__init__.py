"""When a number may be rung."""
