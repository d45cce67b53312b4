"""CPU for one request to the hosted model, with 64 in flight, beside the SDK as it comes."""

import asyncio
import time

import openai
import uvloop

from agents.extraction.question import ask_model
from streams.model.client import OpenAIModel
from tests.support.model_calls import SALE, Scripted, call
from tests.support.openai_server import OpenAIServer, answer

IN_FLIGHT, REQUESTS_EACH = 64, 20
REPLY = answer(party="DECISION_MAKER", quote="Speaking")


def model_client(bench):
    with OpenAIServer(lambda body: REPLY, delay_s=0.1) as server:
        for name, cpu_ms in uvloop.run(_measure(server.base_url)).items():
            yield f"{name}: {cpu_ms:.2f} ms of CPU"


async def _measure(base_url):
    sale, scripted = call(*SALE), Scripted(REPLY)
    cpu_ms = {"the prompt and the reply": await _cpu_ms(lambda: ask_model(sale, scripted))}
    prompt = scripted.prompts[0]

    model = OpenAIModel(api_key="test", base_url=base_url, name="gpt-4o-mini")
    cpu_ms["our request"] = await _cpu_ms(lambda: model.ask(prompt))
    await model.close()

    schema = {"name": prompt.name, "strict": True, "schema": prompt.schema}
    body = {
        "model": "gpt-4o-mini",
        "messages": [
            {"role": "system", "content": prompt.system},
            {"role": "user", "content": prompt.user},
        ],
        "response_format": {"type": "json_schema", "json_schema": schema},
    }
    async with openai.AsyncOpenAI(api_key="test", base_url=base_url) as client:
        cpu_ms["the SDK's request"] = await _cpu_ms(lambda: client.chat.completions.create(**body))
    return cpu_ms


async def _cpu_ms(request):
    """Of this thread alone, since the stand-in runs in another."""

    async def repeat(times):
        for _ in range(times):
            await request()

    for times in (1, REQUESTS_EACH):  # The first pass opens the connections.
        start = time.thread_time()
        await asyncio.gather(*(repeat(times) for _ in range(IN_FLIGHT)))
    return (time.thread_time() - start) * 1000 / IN_FLIGHT / REQUESTS_EACH
