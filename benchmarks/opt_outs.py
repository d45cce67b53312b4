"""How soon an opt-out is announced while thousands of calls wait for a slow hosted model."""

import json
import time
import uuid
from contextlib import ExitStack
from statistics import median

from tests.support.calls import OPT_OUT, UNCLEAR, retell
from tests.support.openai_server import OpenAIServer
from tests.support.servers import Aftercall, wait_for

WAITING, OPT_OUTS, MODEL_S = 3000, 30, 10


def opt_outs(bench):
    for mode in ("Kafka", "embedded"):
        plain, _ = _delays_ms(bench, mode, slow_model=False)
        behind, waiting = _delays_ms(bench, mode, slow_model=True)
        yield (
            f"{mode}: median {median(behind):.0f} ms (worst {max(behind):.0f}) behind "
            f"{waiting:,.0f} calls that wait for a {MODEL_S} s model, "
            f"{median(plain):.0f} ms (worst {max(plain):.0f}) with no model: "
            f"{median(behind) / median(plain):.2f}x"
        )


def _delays_ms(bench, mode, slow_model):
    """From posting each opt-out to reading its record, and how many calls still waited after."""
    with ExitStack() as stack:
        settings = {}
        if slow_model:
            model = stack.enter_context(OpenAIServer(delay_s=MODEL_S))
            settings = {"openai_api_key": "k", "openai_base_url": model.base_url}
        if mode == "Kafka":
            worker = bench.worker(stack.enter_context(bench.fresh_prefix()), **settings)
        else:
            worker = Aftercall(bench.folder / uuid.uuid4().hex, **settings)
        stack.enter_context(worker)
        if slow_model:
            # Some are answered while the rest go in.
            backlog = (retell(*UNCLEAR, call_id=f"waiting_{n}") for n in range(WAITING + 400))
            worker.command("send", "-", stdin="\n".join(map(json.dumps, backlog)))
            wait_for(lambda: worker.metric("aftercall_model_queue_calls") >= WAITING, 120, 0.5)
            time.sleep(3)
        delays = [_delay_ms(worker, n) for n in range(OPT_OUTS)]
        return delays, worker.metric("aftercall_model_queue_calls")


def _delay_ms(worker, n):
    began = time.perf_counter()
    worker.post(retell(*OPT_OUT, call_id=f"opt_out_{n}", to_number=f"+141555501{n:02}"))
    wait_for(lambda: worker.http.get(f"/api/calls/opt_out_{n}").status_code == 200, 60, 0.005)
    return 1000 * (time.perf_counter() - began)
