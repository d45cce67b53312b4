"""The pipeline's settings, from the environment or `.env`. docs/configuration.md describes each."""

from datetime import timedelta
from functools import cached_property
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    FilePath,
    HttpUrl,
    NonNegativeFloat,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    field_validator,
    model_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from agents.dialing.rules import (
    DEFAULT_CAPS,
    DEFAULT_HOURS,
    CallingRules,
    CapsText,
    HoursText,
    read_exceptions,
)
from agents.redaction import DEFAULT_KEYS
from agents.resolution import Policy
from schemas.conduct import DEFAULT_CHECKS, BuiltInFault
from schemas.disposition import HOLDING_FLAGS, FlagName, Headline, NextAction
from schemas.markers import MarkerVersion
from schemas.providers.options import ReaderOptions
from schemas.providers.phones import DEFAULT_REGION, REGIONS
from schemas.webhooks import Endpoint, EndpointsByName, EndpointUrl, SigningSecrets


def _split(value: object) -> object:
    if isinstance(value, str):
        return [part.strip() for part in value.split(",") if part.strip()]
    return value


def _split_or_none(value: object) -> object:
    """An empty value counts as unset, so an empty list needs a word."""
    return [] if value == "none" else _split(value)


def _pairs(value: object) -> object:
    if isinstance(value, str):
        pairs = (part.partition("=") for part in value.split(",") if part.strip())
        return {name.strip(): text.strip() for name, _, text in pairs}
    return value


# "a,b,c" and "a=1,b=2", as people write lists in an environment.
Commas = BeforeValidator(_split)
Pairs = BeforeValidator(_pairs)


class PipelineSettings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="AFTERCALL_",
        env_file=".env",
        env_file_encoding="utf-8-sig",
        env_ignore_empty=True,
        extra="ignore",
        hide_input_in_errors=True,
        protected_namespaces=(),
    )

    # Where calls are kept
    data_dir: Path = Path("aftercall-data")
    kafka_brokers: Annotated[tuple[str, ...], NoDecode, Commas] = ()
    redis_url: SecretStr | None = None
    prefix: str = Field(default="", pattern=r"^[A-Za-z0-9._-]*$")

    # Kafka
    partitions: PositiveInt = 12
    replication_factor: PositiveInt | None = None
    kafka_security_protocol: Literal["PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"] = "PLAINTEXT"
    kafka_sasl_mechanism: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER"] = (
        "PLAIN"
    )
    kafka_username: str | None = None
    kafka_password: SecretStr | None = None
    kafka_ca_file: FilePath | None = None
    kafka_cert_file: FilePath | None = None
    kafka_key_file: FilePath | None = None
    kafka_key_password: SecretStr | None = None
    kafka_oauth_token_url: HttpUrl | None = None
    kafka_oauth_token_file: FilePath | None = None
    kafka_oauth_scope: str | None = None
    kafka_oauth_extensions: Annotated[dict[str, str], NoDecode, Pairs] = {}
    # Snappy, because aiokafka's lz4 is fixed at a level that takes several times as long.
    kafka_compression: Literal["none", "gzip", "snappy", "lz4", "zstd"] = "snappy"
    kafka_max_message_bytes: int | None = Field(default=None, ge=100_000)
    kafka_session_timeout_s: float = Field(default=15, ge=6, le=30)
    stuck_after_s: PositiveFloat = 300

    # Reading
    region: str = DEFAULT_REGION
    opt_out_fields: Annotated[tuple[str, ...], NoDecode, Commas] = ()
    keep_recording_links: bool = False

    # Deciding
    analysis_wait_s: NonNegativeFloat = 120
    keys: Annotated[tuple[str, ...], NoDecode, Commas] = tuple(DEFAULT_KEYS)
    dictionary: FilePath | None = None
    fields: FilePath | None = None
    conduct_checks: Annotated[frozenset[BuiltInFault], NoDecode, Commas] = DEFAULT_CHECKS
    # None keeps the base in the user's cache, and fetches it when it is first needed.
    local_model: Literal["off"] | Path | None = Field(default=None, union_mode="left_to_right")
    local_model_deadline_s: PositiveFloat = 120
    trust_provider_success: bool = True
    next_actions: Annotated[dict[Headline, NextAction], NoDecode, Pairs] = {}
    markers: MarkerVersion = "v3"
    won: Annotated[frozenset[Headline], NoDecode, Commas] = frozenset({"success", "transferred"})
    lost: Annotated[frozenset[Headline], NoDecode, Commas] = frozenset(
        {"not_interested", "hung_up"}
    )

    # Whether a number may be rung
    calling_hours: Annotated[HoursText, NoDecode] = DEFAULT_HOURS
    attempt_caps: Annotated[CapsText, NoDecode] = DEFAULT_CAPS
    calling_exceptions: FilePath | None = None
    not_interested_days: float = Field(default=90, ge=0, le=36_500)
    invalid_number_days: float = Field(default=90, ge=0, le=36_500)
    holding_flags: Annotated[frozenset[FlagName], NoDecode, BeforeValidator(_split_or_none)] = (
        HOLDING_FLAGS
    )
    behind_after_s: float = Field(default=300, gt=0, le=7 * 86_400)

    # The model
    openai_api_key: SecretStr | None = Field(default=None, validation_alias="OPENAI_API_KEY")
    openai_base_url: str | None = Field(default=None, validation_alias="OPENAI_BASE_URL")
    openai_model: str = Field(default="gpt-6-luna", validation_alias="OPENAI_MODEL")
    model_prices: Annotated[tuple[float, float, float] | None, NoDecode, Commas] = None
    model_timeout_s: PositiveFloat = 30
    model_concurrency: PositiveInt = 64
    model_daily_cap_usd: NonNegativeFloat = 100

    # Outgoing webhooks
    webhook_url: EndpointUrl | None = None
    webhook_secrets: Annotated[SigningSecrets, NoDecode] = Field(
        default=(), validation_alias="AFTERCALL_WEBHOOK_SECRET"
    )
    webhook_endpoints: Annotated[EndpointsByName, NoDecode] = {}
    webhook_timeout_s: PositiveFloat = 15
    webhook_retry_hours: PositiveFloat = 72

    # Review
    review_timeout_hours: PositiveFloat = 48
    review_sample: float = Field(default=0.02, ge=0, le=1)

    # Retention
    raw_retention_hours: PositiveFloat = 72
    transcript_retention_days: PositiveFloat = 90
    record_retention_days: float | None = Field(default=None, ge=8)
    opt_out_quote_retention_years: float = Field(default=5, ge=0, le=50)
    outbox_retention_days: PositiveFloat = 7

    log_level: Literal["debug", "info", "warning", "error"] = "info"

    @field_validator("region")
    @classmethod
    def _known_region(cls, written: str) -> str:
        region = written.strip().upper().replace("UK", "GB")
        if region not in REGIONS:
            raise ValueError("should be a country's two-letter code, such as US or GB")
        return region

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if bool(self.kafka_brokers) != bool(self.redis_url):
            raise ValueError("set both AFTERCALL_KAFKA_BROKERS and AFTERCALL_REDIS_URL, or neither")
        if "do_not_call" in self.next_actions or "suppress" in self.next_actions.values():
            raise ValueError("AFTERCALL_NEXT_ACTIONS cannot change `do_not_call` or `suppress`")
        if self.won & self.lost:
            raise ValueError("AFTERCALL_WON and AFTERCALL_LOST share a headline")
        return self

    @model_validator(mode="after")
    def _can_sign_webhooks(self) -> Self:
        if bool(self.webhook_url) != bool(self.webhook_secrets):
            raise ValueError(
                "set both AFTERCALL_WEBHOOK_URL and AFTERCALL_WEBHOOK_SECRET, or neither; "
                "make a secret with `echo whsec_$(openssl rand -base64 32)`"
            )
        if self.webhook_url and "default" in self.webhook_endpoints:
            raise ValueError("`default` is the name of AFTERCALL_WEBHOOK_URL; choose another")
        return self

    @property
    def endpoints(self) -> dict[str, Endpoint]:
        """Every endpoint for outgoing webhooks, by name."""
        if not self.webhook_url:
            return self.webhook_endpoints
        only = Endpoint(url=self.webhook_url, secret=self.webhook_secrets)
        return {"default": only, **self.webhook_endpoints}

    @property
    def reader_options(self) -> ReaderOptions:
        return ReaderOptions(self.region, self.opt_out_fields, self.keep_recording_links)

    @model_validator(mode="after")
    def _can_sign_in_to_kafka(self) -> Self:
        protocol, url = self.kafka_security_protocol, self.kafka_oauth_token_url
        if self.kafka_uses_oauth and bool(url) == bool(self.kafka_oauth_token_file):
            raise ValueError(
                "OAUTHBEARER needs one of AFTERCALL_KAFKA_OAUTH_TOKEN_URL and _OAUTH_TOKEN_FILE"
            )
        if url and url.scheme != "https" and url.host not in ("localhost", "127.0.0.1", "[::1]"):
            raise ValueError("AFTERCALL_KAFKA_OAUTH_TOKEN_URL must be https, except on loopback")
        has_token = self.kafka_uses_oauth and self.kafka_oauth_token_file
        has_password = self.kafka_username and self.kafka_password
        if protocol.startswith("SASL") and not (has_token or has_password):
            raise ValueError("SASL needs AFTERCALL_KAFKA_USERNAME and AFTERCALL_KAFKA_PASSWORD")
        if self.kafka_key_file and not self.kafka_cert_file:
            raise ValueError("AFTERCALL_KAFKA_KEY_FILE needs AFTERCALL_KAFKA_CERT_FILE")
        if self.kafka_cert_file and not protocol.endswith("SSL"):
            raise ValueError(
                "a client certificate needs AFTERCALL_KAFKA_SECURITY_PROTOCOL SSL or SASL_SSL"
            )
        return self

    @property
    def kafka_uses_oauth(self) -> bool:
        signs_in = self.kafka_security_protocol.startswith("SASL")
        return signs_in and self.kafka_sasl_mechanism == "OAUTHBEARER"

    @property
    def policy(self) -> Policy:
        return Policy(
            self.trust_provider_success,
            self.next_actions,
            self.review_sample,
            self.holding_flags,
            self.region,
        )

    @field_validator("calling_exceptions")
    @classmethod
    def _readable_exceptions(cls, path: Path | None) -> Path | None:
        if path:
            read_exceptions(path.read_text("utf-8-sig"))
        return path

    @cached_property
    def calling_rules(self) -> CallingRules:
        path = self.calling_exceptions
        return CallingRules(
            self.calling_hours,
            self.attempt_caps,
            read_exceptions(path.read_text("utf-8-sig")) if path else (),
            timedelta(days=self.not_interested_days),
            timedelta(days=self.invalid_number_days),
        )
