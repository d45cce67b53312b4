"""The settings that change how a payload is read."""

from dataclasses import dataclass

from schemas.providers.phones import DEFAULT_REGION


@dataclass(frozen=True, slots=True)
class ReaderOptions:
    # Whose national numbers these are, as an ISO 3166 code.
    region: str = DEFAULT_REGION
    # Analysis fields that mean an opt-out, beside the usual ones: `name` or `name=value`.
    opt_out_fields: tuple[str, ...] = ()
    keep_recording_links: bool = False


DEFAULT_OPTIONS = ReaderOptions()
