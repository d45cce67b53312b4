import asyncio
import pkgutil
import subprocess
import sys
from datetime import timedelta
from importlib import import_module

import pytest

from aftercall.web.console import pages
from aftercall.web.console.sessions import COOKIE
from streams.state.store import Store
from tests.console.client import REVIEWERS, Console
from tests.support.calls import UNCLEAR
from tests.support.servers import free_port

ROUTES = [
    (method, route.path)
    for page in pkgutil.iter_modules(pages.__path__, f"{pages.__name__}.")
    for route in import_module(page.name).router.routes
    for method in route.methods
]


@pytest.fixture
def console(store):
    return Console(store, reviewers=REVIEWERS, session_secret="shared by the replicas")


async def is_let_in(console, cookie):
    reply = await console.client().http.get("/queue", headers={"cookie": f"{COOKIE}={cookie}"})
    return reply.url.path == "/queue"


async def signed_in(console):
    visitor = console.client()
    await visitor.sign_in()
    return visitor, visitor.http.cookies[COOKIE]


async def test_every_page_and_form_asks_a_stranger_to_sign_in(console):
    stranger = console.client()
    token = (await stranger.open("/sign-in")).fields
    for method, path in ROUTES:
        if path != "/sign-in":
            reply = await stranger.http.request(method, path, data=token, follow_redirects=False)
            assert reply.headers["location"].startswith("/sign-in"), (method, path)


async def test_signing_in_leads_back_to_the_page_that_was_asked_for(console):
    await console.add_call("a/b?c", UNCLEAR)
    dana = console.client()
    asked = await dana.open("/call", id="a/b?c")
    page = await dana.submit(asked, "/sign-in", name="dana", password="first-password")
    assert (page.status, page.call_id) == (200, "a/b?c")
    cookie = page.reply.history[0].headers["set-cookie"].lower()
    assert "httponly" in cookie and "samesite=lax" in cookie and "secure" not in cookie


async def test_the_cookie_is_secure_behind_a_proxy_that_ends_tls(console):
    reply = await console.client().http.get("/sign-in", headers={"x-forwarded-proto": "https"})
    assert "Secure" in reply.headers["set-cookie"]


@pytest.mark.parametrize(
    "to", ["//other.invalid", "https://other.invalid", "/\\other.invalid", "/\t/other.invalid", ""]
)
async def test_signing_in_never_leads_to_another_site(console, to):
    dana = console.client()
    form = (await dana.open("/sign-in")).fields
    form |= {"name": "dana", "password": "first-password", "to": to}
    reply = await dana.http.post("/sign-in", data=form, follow_redirects=False)
    assert reply.headers["location"] == "/"


@pytest.mark.parametrize(
    ("name", "password"), [("dana", "second-password"), ("nobody", ""), ("kim", ""), ("", "")]
)
async def test_only_a_reviewers_own_password_lets_them_in(store, name, password):
    visitor = Console(store, reviewers=REVIEWERS).client()
    assert (await visitor.sign_in(name, password)).status == 401
    assert (await visitor.open("/")).url.path == "/sign-in"


async def test_guessing_is_braked_without_locking_the_reviewer_out_elsewhere(console):
    guesser = console.client("127.0.0.2")
    form = await guesser.open("/sign-in")
    burst = [guesser.submit(form, "/sign-in", name="dana", password=str(n)) for n in range(8)]
    assert sorted(page.status for page in await asyncio.gather(*burst)) == [401] * 5 + [429] * 3
    assert (await guesser.sign_in()).status == 429
    assert (await console.client().sign_in()).url.path == "/"


async def test_a_session_passes_between_replicas_until_it_expires(store, console):
    _, cookie = await signed_in(console)
    replica = Console(store, reviewers=REVIEWERS, session_secret="shared by the replicas")
    assert await is_let_in(replica, cookie)
    assert not await is_let_in(replica, "x" + cookie)
    replica.now += timedelta(hours=12)
    assert not await is_let_in(replica, cookie)


@pytest.mark.parametrize("reviewers", ["lee=second-password", "dana=a-new-password"])
async def test_removing_a_reviewer_or_changing_the_password_ends_the_session(
    store, console, reviewers
):
    _, cookie = await signed_in(console)
    restarted = Console(store, reviewers=reviewers, session_secret="shared by the replicas")
    assert not await is_let_in(restarted, cookie)


async def test_without_a_secret_a_restart_ends_the_session(store):
    first = Console(store, reviewers=REVIEWERS)
    _, cookie = await signed_in(first)
    assert await is_let_in(first, cookie)
    assert not await is_let_in(Console(store, reviewers=REVIEWERS), cookie)


async def test_signing_out_ends_a_copy_of_the_cookie_too(console):
    dana, cookie = await signed_in(console)
    assert (await dana.submit(await dana.open("/"), "/sign-out")).url.path == "/sign-in"
    assert not await is_let_in(console, cookie)


@pytest.mark.parametrize("reviewers", [REVIEWERS, ""])
async def test_no_form_is_taken_without_this_browsers_token(store, reviewers):
    console = Console(store, reviewers=reviewers)
    await console.add_call("c", UNCLEAR)
    dana, other = console.client(), console.client()
    if reviewers:
        await dana.sign_in()
    form = (await dana.open("/call", id="c")).fields
    anothers = (await other.open("/call", id="c")).fields["csrf"]
    attempts = [("", {}), (anothers, {}), (form["csrf"], {"sec-fetch-site": "same-site"})]
    for path in [path for method, path in ROUTES if method == "POST"]:
        for token, headers in attempts:
            data = form | {"csrf": token}
            reply = await dana.http.post(f"{path}?id=c", data=data, headers=headers)
            assert reply.status_code == 403, path
    assert not (await console.state("c")).reviews


async def test_an_oversized_form_is_refused(console):
    assert (await console.client().sign_in("x" * 40_000)).status == 413


@pytest.mark.parametrize("headers", [{"host": "other.invalid"}, {"x-forwarded-for": "127.0.0.2"}])
async def test_the_open_console_answers_only_to_this_machine(store, headers):
    visitor = Console(store).client()
    assert (await visitor.open("/")).status == 200
    assert (await visitor.http.get("/", headers=headers)).status_code == 403


async def test_with_only_an_api_token_the_console_says_how_to_open_it(store):
    page = await Console(store, api_token="a-token").client().open("/")
    assert page.status == 403 and "AFTERCALL_REVIEWERS=name=password" in page.text


async def test_pages_carry_the_policy_and_webhooks_pass_through_nothing(console):
    visitor = console.client()
    policy = (await visitor.http.get("/sign-in")).headers["content-security-policy"]
    assert "default-src 'none'" in policy and "unsafe" not in policy
    assert not console.app.user_middleware


async def test_an_outage_is_a_page_that_says_so():
    page = await Console(Store(f"redis://127.0.0.1:{free_port()}")).client().open("/")
    assert page.status == 503 and "the store is away" in page.text


def test_serving_does_not_load_scipy_or_duckdb():
    check = (
        "import sys, aftercall.web.console; sys.exit(bool({'scipy', 'duckdb'} & {*sys.modules}))"
    )
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0


async def test_an_error_page_keeps_the_navigation_and_a_program_still_gets_json(console):
    dana, _ = await signed_in(console)
    for address in ("/call?id=none", "/no-such-page", "/calls?headline=x"):
        reply = await dana.http.get(address, headers={"accept": "text/html"})
        assert reply.is_client_error and 'href="/queue"' in reply.text and "/search" in reply.text
    assert (await dana.http.get("/no-such-page")).json() == {"detail": "Not Found"}


async def test_a_review_with_an_old_token_is_shown_again_and_not_saved(console):
    await console.add_call("c", UNCLEAR)
    dana, _ = await signed_in(console)
    opened = await dana.open("/call", id="c")
    page = await dana.review(opened, csrf="old", d2Party="GATEKEEPER", note="kept")
    assert page.status == 403 and not (await console.state("c")).reviews
    await dana.review(page)
    assert (await console.state("c")).current.party == "GATEKEEPER"
