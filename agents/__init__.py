"""The work of each agent, as plain functions on typed values."""
