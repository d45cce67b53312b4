"""Whether a Redis is one that aftercall can keep its tables in."""

from collections.abc import Iterator, Mapping

from streams.errors import Refusal
from streams.problems import Problem
from streams.state.store import Store

# The first with ZMSCORE and ZADD GT.
_OLDEST = (6, 2)


async def redis_problems(store: Store) -> list[Problem]:
    """Read from INFO, since managed services turn CONFIG off."""
    await store.run("PING")  # A wrong password is no mere warning.
    try:
        return list(problems_in(await store.info()))
    except Refusal:
        return [Problem("Redis does not let this user run INFO, so it is unchecked; grant +info")]


def problems_in(info: Mapping[str, str]) -> Iterator[Problem]:
    version = info.get("redis_version", "")
    numbers = tuple(int(part) for part in version.split(".")[:2] if part.isdigit())
    if numbers and numbers < _OLDEST:
        yield Problem(f"Redis {version} lacks commands that we use; upgrade to 7", fatal=True)
    if info.get("cluster_enabled") == "1":
        yield Problem(
            "Redis is in cluster mode; use one with a single primary, and cluster mode off",
            fatal=True,
        )
    policy = info.get("maxmemory_policy", "noeviction")
    if policy.startswith("allkeys"):
        yield Problem(
            f"with maxmemory-policy {policy} Redis would drop opt-outs when it is full; "
            "set it to noeviction",
            fatal=True,
        )
    elif policy != "noeviction":
        # Only keys that expire can be evicted, and no call or opt-out is among them.
        yield Problem(
            f"with maxmemory-policy {policy} Redis would forget the model's spending and the "
            "console's lockouts when it is full; set it to noeviction"
        )
    if info.get("role") == "slave":
        yield Problem("Redis is a replica, and takes no writes; give the primary's address")
