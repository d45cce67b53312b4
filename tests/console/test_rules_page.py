from tests.console.rules import report, rule
from tests.support.calls import NOW


async def test_a_rule_shows_its_sources_and_its_gate_report(console, local):
    promotion = {"how": "gate", "by": "lee", "at": NOW}
    live = rule("r1", status="live", gate=report("passed"), promotion=promotion)
    await console.backend.save_rule(live)
    await console.backend.save_rule(rule("r2"))
    assert "Passed +20.0 (+8.0 to +32.0)" in (await local.open("/rules")).text
    assert "Passed" not in (await local.open("/rules", status="candidate")).text

    page = await local.open("/rule", id="r1")
    assert page.listed == ["harmed", "helped", "origin"]
    for shown in ("<b>new</b>", "Promoted by lee", "1 call made worse", "trust Gap", "2 timeout"):
        assert shown in page.text


async def test_an_inconclusive_gate_shows_the_cases_and_who_decided(console, local):
    promotion = {"how": "bar", "by": "lee", "at": NOW}
    gate = report("inconclusive")
    await console.backend.save_rule(
        rule("r", status="live", gate=gate, reactions=gate, bar={}, promotion=promotion)
    )
    page = await local.open("/rule", id="r")
    for shown in ("side by side", "by a bar of 3 of 5 sharper", "Without reactions"):
        assert shown in page.text


async def test_an_untested_rule_says_how_to_test_it(console, local):
    await console.backend.save_rule(rule("r"))
    assert "aftercall rules evaluate r" in (await local.open("/rule", id="r")).text
    assert (await local.open("/rule", id="other")).status == 404
