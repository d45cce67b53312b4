from contextlib import ExitStack
from datetime import timedelta

from streams.clock import utc_now
from tests.pulling.provider_server import PROVIDERS, ProviderServer, webhook
from tests.support.servers import SECRET, Aftercall, wait_for


def check_dropped_webhooks(folder, calls_each, **settings):
    """Each provider drops every tenth webhook. Returns how many it dropped."""
    with ExitStack() as stack:
        servers = [stack.enter_context(ProviderServer(name, page=20)) for name in PROVIDERS]
        for server in servers:
            settings |= server.settings | {f"{server.provider}_secret": SECRET}
            # Until every webhook is stored the API is down, so that the counts are exact.
            server.interfere = lambda path: (400, {})
        served = stack.enter_context(Aftercall(folder, reconcile_every_s=0.5, **settings))

        start, dropped = utc_now() - timedelta(hours=1), set()
        for server in servers:
            for n in range(calls_each):
                call_id = f"{server.provider}-{n}"
                reply = "Take me off your list." if n % 20 == 0 else "You've got the wrong number."
                phone = f"+1{212 + PROVIDERS.index(server.provider)}555{n:04}"
                call = server.add(call_id, start + timedelta(seconds=n), reply, phone)
                if n % 10:
                    posted = served.post(webhook(server.provider, call), server.provider)
                    assert posted.status_code == 200
                else:
                    dropped.add(call_id)
            server.add(f"{server.provider}-just-ended", utc_now())
        total = calls_each * len(servers)
        wait_for(lambda: served.metric("aftercall_calls_total") == total - len(dropped))
        wait_for(lambda: served.metric("aftercall_reconcile_failures_total", provider="bland"))

        for server in servers:
            server.interfere = lambda path: None
        wait_for(lambda: served.metric("aftercall_calls_total") >= total)
        # Let every provider be listed afresh, to show that later rounds add nothing.
        asked = [len(server.requests) + 2 * (calls_each // 20 + 3) for server in servers]
        wait_for(lambda: all(len(s.requests) > n for s, n in zip(servers, asked, strict=True)))

        assert served.metric("aftercall_calls_total") == total
        assert served.metric("aftercall_missed_webhooks_total") == len(dropped)
        for server in servers:
            assert set(server.fetches) <= dropped and set(server.fetches.values()) <= {1}
            for n in range(calls_each):
                record = served.record(f"{server.provider}-{n}")
                assert (record["revision"], record["backfilled"]) == (1, False)
                assert record["next_action"] == ("suppress" if n % 20 == 0 else "stop")
        return len(dropped)


def test_with_a_tenth_of_the_webhooks_dropped_every_call_is_stored_once(tmp_path):
    assert check_dropped_webhooks(tmp_path, calls_each=30) == 12
