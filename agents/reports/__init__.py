"""Reports: how the agent behaves across calls, and which group of calls wins most."""
