"""The process behind `analyses`: a line with a question in, a line with its answer out.

It ends when its input does, so it cannot be left behind by a server that was killed.
"""

import asyncio
import os
import sys

from aftercall.commands.coaching.loading import load_comparison
from aftercall.commands.reports.loading import load_report
from aftercall.settings import load_settings
from aftercall.web.console.analyses import Answer, Question
from streams.errors import Refusal, Unavailable
from streams.logs import configure_logs
from streams.modes import open_backend


async def _answer(question: Question) -> Answer:
    settings = load_settings()
    try:
        async with open_backend(settings) as backend:
            if question.report:
                return Answer(report=await load_report(backend.tables, settings, question.report))
            assert question.comparison
            comparison = await load_comparison(backend.tables, settings, question.comparison)
            return Answer(comparison=comparison)
    except (Refusal, Unavailable) as error:
        return Answer(problem=f"The calls could not be read: {error}.")


if __name__ == "__main__":
    configure_logs("error")  # Unconfigured, logs would go to standard output.
    os.nice(10)  # The pipeline gets the CPU first.
    for line in sys.stdin.buffer:
        answer = asyncio.run(_answer(Question.model_validate_json(line)))
        sys.stdout.buffer.write(answer.model_dump_json().encode() + b"\n")
        sys.stdout.buffer.flush()
