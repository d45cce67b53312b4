"""Calls fetched from a provider's API, for `aftercall pull` and for reconciling in `serve`."""
