"""The models at the edge: the hosted one's client, its spending and its breaker."""
