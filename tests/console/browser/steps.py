"""What the browser tests do again and again."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

from streams.modes import open_backend
from tests.support.calls import retell, settings

DESKTOP = {"width": 1360, "height": 900}
PHONE = {"width": 375, "height": 740}
# Longer than the pause that separates two words, and the wait after a lone key.
PAUSE_MS = 550


def sign_in(page, name="dana", password="first-password"):
    page.get_by_label("Name").fill(name)
    page.get_by_label("Password").fill(password)
    press_and_load(page, "Enter")


def send(served, call_id, lines, ago=timedelta(minutes=1), **fields):
    body = retell(*lines, call_id=call_id, ended=datetime.now(UTC) - ago, **fields)
    served.post(body).raise_for_status()


def open_call(served, page, call_id, lines, **fields):
    send(served, call_id, lines, **fields)
    served.record(call_id)
    page.goto(f"/call?id={call_id}")


def press_and_load(page, key):
    with page.expect_navigation():
        page.keyboard.press(key)


def click_and_load(control):
    with control.page.expect_navigation():
        control.click()


def choose(page, dimension, value):
    page.locator(f"[name={dimension}][value='{value}']").click()


def save(page):
    click_and_load(page.locator("#review .primary"))


def search(page, term):
    page.get_by_role("searchbox").fill(term)
    press_and_load(page, "Enter")


def listed(page):
    return page.locator(".rows .id").all_text_contents()


def in_store(served, work):
    """Runs `work(backend)` on the server's store, in a thread, since Playwright has this loop."""

    async def run():
        async with open_backend(settings(data_dir=served.settings["data_dir"])) as backend:
            return await work(backend)

    with ThreadPoolExecutor() as thread:
        return thread.submit(asyncio.run, run()).result()
