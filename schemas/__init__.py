"""The contracts: what a call, a disposition and an event look like. No I/O."""
