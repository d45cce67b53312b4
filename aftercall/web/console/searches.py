"""Search terms stay out of addresses, which proxies log and browsers keep.

A term is posted and kept for an hour under a random reference, and the reference is in the address.
"""

import secrets

from fastapi import HTTPException

from streams.state.store import Store

_KEPT_S = 3600


async def remember(store: Store, term: str) -> str:
    reference = secrets.token_urlsafe(12)
    await store.run("SET", _key(store, reference), term, "EX", _KEPT_S)
    return reference


async def recall(store: Store, reference: str) -> str:
    term: bytes | None = await store.run("GET", _key(store, reference))
    if term is None:
        raise HTTPException(404, "This search has expired. Search again in the box at the top.")
    return term.decode()


def _key(store: Store, reference: str) -> str:
    return store.key(f"console:search:{reference}")
