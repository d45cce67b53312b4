"""Work beside the stages, taken from indexes in Redis. Each is the same in both modes."""
