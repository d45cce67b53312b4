"""Hand-overs and "hung up" when they rang us."""

import pytest

from tests.support.calls import decide, retell

HELLO = "A: Thanks for calling, how can I help?"
ON_BEHALF = "U: I'm the receptionist at Oak Dental. The owner is not in today."


async def headline(*lines, direction="inbound"):
    return (await decide(retell(*lines, direction=direction))).disposition.headline


@pytest.mark.parametrize(
    ("lines", "inbound", "outbound"),
    [
        (["U: Billing please.", HELLO], "needs_review", "hung_up"),
        ([HELLO, ON_BEHALF], "needs_review", "unavailable"),
        ([HELLO, "U: Hello?"], "hung_up", "hung_up"),
        ([HELLO], "hung_up", "hung_up"),
    ],
)
async def test_a_caller_is_no_gatekeeper_and_has_hung_up_only_if_they_asked_nothing(
    lines, inbound, outbound
):
    assert await headline(*lines) == inbound
    assert await headline(*lines, direction="outbound") == outbound


async def test_a_caller_who_reached_one_of_our_people_was_transferred():
    lines = (HELLO, "U: It's about my bill.", "A: One moment.", "T: Billing, Dana speaking.")
    assert await headline(*lines) == "transferred"
