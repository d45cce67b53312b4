"""HTTP: webhooks, the API, probes and metrics."""
