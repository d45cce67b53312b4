"""CPU per request with 64 in flight, against the stand-in: python -m tests.model.measure_cpu"""

import asyncio
import multiprocessing
import time

import openai
import uvloop

from agents.extraction.question import ask_model
from streams.model.client import OpenAIModel
from tests.support.model_calls import SALE, Scripted, call
from tests.support.openai_server import OpenAIServer, answer

IN_FLIGHT, ROUNDS = 64, 20
REPLY = answer(party="DECISION_MAKER", quote="Speaking")


def serve(pipe):
    with OpenAIServer(lambda body: REPLY, delay_s=0.1) as server:
        pipe.send(server.base_url)
        pipe.recv()


async def measure(name, request):
    async def repeat(times):
        for _ in range(times):
            await request()

    for times in (1, ROUNDS):  # the first round opens the connections
        start = time.process_time()
        await asyncio.gather(*(repeat(times) for _ in range(IN_FLIGHT)))
    print(f"{name}: {(time.process_time() - start) * 1000 / IN_FLIGHT / ROUNDS:.1f} ms")


async def main(base_url):
    sale, scripted = call(*SALE), Scripted(REPLY)
    await measure("Writing the prompt and reading the reply", lambda: ask_model(sale, scripted))
    prompt = scripted.prompts[0]

    model = OpenAIModel(api_key="test", base_url=base_url, name="gpt-4o-mini")
    await measure("OpenAIModel.ask", lambda: model.ask(prompt))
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
        await measure("The SDK as it comes", lambda: client.chat.completions.create(**body))


if __name__ == "__main__":
    ours, theirs = multiprocessing.Pipe()
    multiprocessing.Process(target=serve, args=(theirs,), daemon=True).start()
    uvloop.run(main(ours.recv()))
