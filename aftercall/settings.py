"""The pipeline's settings, and the credentials for webhooks, the API and the console."""

from typing import Annotated, Literal, get_args

from pydantic import Field, HttpUrl, NonNegativeFloat, PositiveFloat, SecretStr, ValidationError
from pydantic_settings import NoDecode

from schemas.call import Provider
from streams.errors import Refusal
from streams.settings import Pairs, PipelineSettings

PulledProvider = Literal["retell", "vapi", "elevenlabs", "bland"]
PULLED_PROVIDERS: tuple[PulledProvider, ...] = get_args(PulledProvider)


class Settings(PipelineSettings):
    retell_secret: SecretStr | None = None
    vapi_secret: SecretStr | None = None
    elevenlabs_secret: SecretStr | None = None
    bland_secret: SecretStr | None = None
    livekit_secret: SecretStr | None = None
    pipecat_secret: SecretStr | None = None
    generic_secret: SecretStr | None = None
    # For development: a provider with no secret takes any webhook.
    allow_unsigned_webhooks: bool = False
    # Longer than Retell (10 s) and Vapi (20 s) wait for an answer. The others do not say.
    webhook_hold_s: PositiveFloat = 25

    # For fetching calls from the providers
    retell_api_key: SecretStr | None = None
    vapi_api_key: SecretStr | None = None
    elevenlabs_api_key: SecretStr | None = None
    bland_api_key: SecretStr | None = None
    retell_api_url: HttpUrl = HttpUrl("https://api.retellai.com")
    vapi_api_url: HttpUrl = HttpUrl("https://api.vapi.ai")
    elevenlabs_api_url: HttpUrl = HttpUrl("https://api.elevenlabs.io")
    bland_api_url: HttpUrl = HttpUrl("https://api.bland.ai")
    # Vapi refuses a request for more than 14 days.
    reconcile_hours: NonNegativeFloat = Field(default=6, le=13 * 24)
    reconcile_every_s: float = Field(default=300, ge=0.1)

    api_token: SecretStr | None = None
    # name=password, for the console.
    reviewers: Annotated[dict[str, Annotated[SecretStr, Field(min_length=1)]], NoDecode, Pairs] = {}
    # Signs the console's cookie. Replicas must share it.
    session_secret: SecretStr | None = None

    def webhook_secret(self, provider: Provider) -> SecretStr | None:
        secret: SecretStr | None = getattr(self, f"{provider}_secret")
        return secret

    def api_key(self, provider: PulledProvider) -> SecretStr | None:
        key: SecretStr | None = getattr(self, f"{provider}_api_key")
        return key

    def api_url(self, provider: PulledProvider) -> str:
        return str(getattr(self, f"{provider}_api_url"))

    @property
    def protected(self) -> bool:
        """With any credential set, neither the API nor the console is open without its own."""
        return bool(self.api_token or self.reviewers)


def load_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        problem = first["msg"].removeprefix("Value error, ")
        if first["loc"]:
            name, *inside = (part for part in first["loc"] if isinstance(part, str))
            setting = name if name.isupper() else f"AFTERCALL_{name.upper()}"
            problem = ": ".join([setting, *inside, problem])
        raise Refusal(problem) from None
