"""The model behind OpenAI's Chat Completions API, or any server that speaks it."""

import asyncio
import re
from typing import Any, NamedTuple

import openai
import orjson
from pydantic import Field, NonNegativeInt, ValidationError

from agents.model import ModelUnavailable, Prompt, Reply
from schemas.base import Contract
from schemas.extraction import ModelFailure, Usage


class Prices(NamedTuple):
    """US dollars per million tokens."""

    input: float
    cached: float
    output: float
    # None where writing to the cache costs no more than other input.
    cache_write: float | None = None


PRICES = {
    "gpt-4o-mini": Prices(0.15, 0.075, 0.60),
    "gpt-6-luna": Prices(0.10, 0.01, 0.50, cache_write=0.125),
}

_RETRIES = 2
_CONNECT_TIMEOUT_S = 5
_SNAPSHOT_DATE = re.compile(r"-\d{4}-\d\d-\d\d$")
_OPENAI_MODEL = re.compile(r"(?:ft:)?(?:gpt-\d|o\d)")
# These think by default, which would use up the reply's tokens and forbids a temperature.
_THINKING_MODEL = re.compile(r"(?:^|[/:])gpt-[5-9]")


class OpenAIModel:
    def __init__(
        self,
        *,
        api_key: str,
        base_url: str | None,
        name: str,
        timeout_s: float = 30,
        prices: tuple[float, float, float] | None = None,
    ) -> None:
        self.name = name
        # None for a model that is not in the table: its tokens are counted, and cost nothing.
        self.prices = Prices(*prices) if prices else PRICES.get(_SNAPSHOT_DATE.sub("", name))
        self._timeout_s = timeout_s
        # Parameters that this server has refused by name, and that are no longer sent.
        self._refused: set[str] = set()
        # Other servers may ignore the newer name, and then nothing would bound the reply.
        self._limit_names = ["max_completion_tokens", "max_tokens"]
        if not _OPENAI_MODEL.match(name):
            self._limit_names.reverse()
        self._client = openai.AsyncOpenAI(
            # A local server needs no key, but the SDK does.
            api_key=api_key or "none",
            base_url=base_url,
            max_retries=_RETRIES,
            # The SDK would send a timed-out request again, to be paid for twice. So it times only
            # the connecting, and `ask` holds the deadline.
            timeout=openai.Timeout(None, connect=_CONNECT_TIMEOUT_S),
            # The default transport goes through its whole pool on every request.
            http_client=openai.DefaultAioHttpClient(
                event_hooks={"response": [self._skip_hopeless_retries]}
            ),
        )

    async def ask(self, prompt: Prompt) -> Reply:
        try:
            async with asyncio.timeout(self._timeout_s):
                completion = _Completion.model_validate_json(await self._post(prompt))
        except Exception as error:
            failure = _failure(error)
        else:
            message = completion.choices[0].message
            declined = message.refusal or completion.choices[0].finish_reason == "content_filter"
            text = message.content or (None if declined else "")
            return Reply(text, self._usage(completion.usage or _Tokens()))
        # Raised out here so that it has no __context__: a server's error can quote the transcript.
        raise ModelUnavailable(failure)

    async def close(self) -> None:
        await self._client.close()

    async def _post(self, prompt: Prompt) -> bytes:
        """Posted as bytes, since the SDK walks a body in Python, schema and all, to convert it."""
        while True:
            optional = self._optional(prompt)
            body = self._required(prompt) | optional
            if self._limit_names[0] not in optional:
                body[self._limit_names[1]] = prompt.max_tokens
            try:
                return await self._client.post(
                    "/chat/completions", cast_to=bytes, content=orjson.dumps(body)
                )
            except openai.BadRequestError as error:
                # A refusal is free, and each one takes a parameter away, so this ends.
                if error.param is None or error.param not in optional:
                    raise
                self._refused.add(error.param)

    def _required(self, prompt: Prompt) -> dict[str, Any]:
        return {
            "model": self.name,
            "messages": [
                {"role": "system", "content": prompt.system},
                {"role": "user", "content": prompt.user},
            ],
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": prompt.name, "strict": True, "schema": prompt.schema},
            },
            # Left out, the account's logging setting would decide whether the call is kept.
            "store": False,
        }

    def _optional(self, prompt: Prompt) -> dict[str, Any]:
        wanted: dict[str, Any] = {
            "temperature": prompt.temperature,
            self._limit_names[0]: prompt.max_tokens,
        }
        if _THINKING_MODEL.search(self.name):
            wanted["reasoning_effort"] = "none"
        return {name: value for name, value in wanted.items() if name not in self._refused}

    async def _skip_hopeless_retries(self, response: Any) -> None:
        """Stop the SDK retrying after a proxy's timeout, on an empty account, or too late."""
        hopeless = response.status_code in (408, 504)
        if response.status_code == 429:
            wait_s = response.headers.get("retry-after", "")
            too_long = wait_s.isdecimal() and int(wait_s) * _RETRIES >= self._timeout_s
            hopeless = too_long or b"insufficient_quota" in await response.aread()
        if hopeless:
            response.headers["x-should-retry"] = "false"

    def _usage(self, tokens: "_Tokens") -> Usage:
        prices = self.prices or Prices(0, 0, 0)
        details = tokens.prompt_tokens_details or _CacheTokens()
        cached, written = details.cached_tokens or 0, details.cache_write_tokens or 0
        cost = (
            max(tokens.prompt_tokens - cached - written, 0) * prices.input
            + cached * prices.cached
            + written * (prices.cache_write or prices.input)
            + tokens.completion_tokens * prices.output
        )
        return Usage(
            prompt_tokens=tokens.prompt_tokens,
            cached_tokens=cached,
            completion_tokens=tokens.completion_tokens,
            cost_usd=round(cost / 1e6, 10),
        )


def _failure(error: Exception) -> ModelFailure:
    match error:
        case TimeoutError() | openai.APIStatusError(status_code=408 | 504):
            return "timeout"
        case openai.APIError(type="insufficient_quota") | openai.APIStatusError(status_code=402):
            return "out_of_quota"
        case openai.RateLimitError():
            return "rate_limited"
        case openai.APIConnectionError() | openai.InternalServerError():
            return "unreachable"
        case openai.APIError(code="content_filter"):
            return "refused"
        case ValidationError():
            return "unreadable"
        case _:
            return "rejected"


class _CacheTokens(Contract):
    cached_tokens: NonNegativeInt | None = None
    cache_write_tokens: NonNegativeInt | None = None


class _Tokens(Contract):
    prompt_tokens: NonNegativeInt = 0
    completion_tokens: NonNegativeInt = 0
    prompt_tokens_details: _CacheTokens | None = None


class _Message(Contract):
    content: str | None = None
    refusal: str | None = None


class _Choice(Contract):
    message: _Message
    finish_reason: str | None = None


class _Completion(Contract):
    choices: list[_Choice] = Field(min_length=1)
    usage: _Tokens | None = None
