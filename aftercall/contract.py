"""The published contract, made from the models. `python -m aftercall.contract` writes contract/."""

import json
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from pydantic import AwareDatetime, BaseModel, Field
from pydantic.json_schema import (
    GenerateJsonSchema,
    JsonSchemaMode,
    JsonSchemaValue,
    models_json_schema,
)
from pydantic_core import core_schema

from schemas.base import Contract
from schemas.call import Direction, Ending, Mode, Turn
from schemas.messages import DeadLetter
from schemas.providers.limits import MAX_TURNS
from schemas.record import CallRecord, DispositionEvent
from schemas.review import ReviewRequest
from streams.kafka import topics

# The contract's own version. The major part is the `v1` in the event's type.
VERSION = "1.0.0"

Document = dict[str, Any]


class GenericCall(Contract):
    """A call from any source. What fits this is always read; the reader also takes looser forms."""

    call_id: str = Field(min_length=1, max_length=200)
    ending: Ending
    turns: list[Turn] | None = Field(default=None, max_length=MAX_TURNS)
    direction: Direction = "outbound"
    mode: Mode = "real"
    phone: str | None = Field(default=None, description="The far end's number, best in E.164.")
    ended_at: AwareDatetime | None = None
    duration_s: float | None = Field(default=None, ge=0)
    sent_at: AwareDatetime | None = Field(
        default=None, description="Of two versions of one call, the later wins."
    )
    end_reason: str | None = Field(
        default=None, description="Your own code, such as `sip_486`. Free text is dropped."
    )
    successful: bool | None = None
    in_voicemail: bool | None = None
    summary: str | None = None
    channel: Literal["voice", "sms"] = "voice"
    agent_version: str | None = None
    own_number: str | None = Field(default=None, description="Our end of the call.")
    provider_cost_usd: float | None = Field(default=None, ge=0)
    recording_url: str | None = None
    analysis: dict[str, Any] = Field(
        default={}, description="Your own findings. `do_not_call: true` is an opt-out."
    )
    metadata: dict[str, Any] = Field(
        default={}, description="Join keys such as `lead_id`, and names such as `contact_name`."
    )


# What we write is described as it is serialised, and what we read as it is validated.
SCHEMAS: dict[str, tuple[type[BaseModel], JsonSchemaMode]] = {
    "disposition-event": (DispositionEvent, "serialization"),
    "call-record": (CallRecord, "serialization"),
    "dead-letter": (DeadLetter, "serialization"),
    "generic-call": (GenericCall, "validation"),
    "review-request": (ReviewRequest, "validation"),
}


class _PlainSchema(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: object) -> bool:
        return False

    def field_is_required(
        self,
        field: core_schema.ModelField | core_schema.DataclassField | core_schema.TypedDictField,
        total: bool,
    ) -> bool:
        """A constant such as `type` has a default for our sake. A reader must find it there."""
        constant = len(field["schema"].get("schema", {}).get("expected", ())) == 1
        return constant or super().field_is_required(field, total)

    def tagged_union_schema(self, schema: core_schema.TaggedUnionSchema) -> JsonSchemaValue:
        """Pydantic writes OpenAPI's `discriminator`, which AsyncAPI defines otherwise."""
        return {"oneOf": super().tagged_union_schema(schema)["oneOf"]}


def json_schema(model: type[BaseModel], mode: JsonSchemaMode) -> Document:
    schema = model.model_json_schema(schema_generator=_PlainSchema, mode=mode)
    return {"$schema": _PlainSchema.schema_dialect, **schema}


def asyncapi() -> Document:
    """Only the topics that others may use. Those between the agents can change in any release."""
    channels = {
        "ended": _channel(
            topics.ENDED,
            "Finished calls, unredacted. A provider's webhook body is also taken, as it is.",
            GenericCall,
        ),
        "outbox": _channel(
            topics.OUTBOX,
            "Dispositions, at least once each. For each call, the highest `data.revision` wins.",
            DispositionEvent,
        ),
        "rehearsalOutbox": _channel(
            topics.REHEARSAL_OUTBOX,
            "The dispositions of rehearsals, on which no dialer should act.",
            DispositionEvent,
        ),
        "deadLetter": _channel(
            topics.DEAD_LETTER, "What could not be processed. It can hold raw text.", DeadLetter
        ),
    }
    call_id_key = {"kafka": {"key": {"type": "string", "description": "The call id."}}}
    messages: dict[type, Document] = {
        GenericCall: {"bindings": call_id_key},
        DispositionEvent: {"contentType": "application/cloudevents+json", "bindings": call_id_key},
        DeadLetter: {},
    }
    payloads, definitions = models_json_schema(
        [entry for entry in SCHEMAS.values() if entry[0] in messages],
        ref_template="#/components/schemas/{model}",
        schema_generator=_PlainSchema,
    )
    return {
        "asyncapi": "3.0.0",
        "info": {
            "title": "aftercall",
            "version": VERSION,
            "description": "Finished calls in, dispositions out. Actions are aftercall's own.",
        },
        "defaultContentType": "application/json",
        "servers": {"compose": {"host": "127.0.0.1:9092", "protocol": "kafka"}},
        "channels": channels,
        "operations": {
            name: {
                "action": "receive" if name == "ended" else "send",
                "channel": {"$ref": f"#/channels/{name}"},
            }
            for name in channels
        },
        "components": {
            "parameters": {"prefix": {"description": "AFTERCALL_PREFIX.", "default": ""}},
            "messages": {
                model.__name__: {"payload": payload, **messages[model]}
                for (model, _), payload in payloads.items()
            },
            "schemas": definitions["$defs"],
        },
    }


def _channel(topic: str, description: str, message: type[BaseModel]) -> Document:
    return {
        "address": "{prefix}" + topic,
        "description": description,
        "parameters": {"prefix": {"$ref": "#/components/parameters/prefix"}},
        "messages": {message.__name__: {"$ref": f"#/components/messages/{message.__name__}"}},
    }


def documents() -> dict[str, str]:
    """The text of each generated file, by its name."""
    made = {f"{name}.schema.json": json_schema(*entry) for name, entry in SCHEMAS.items()}
    made["asyncapi.json"] = asyncapi()
    return {name: json.dumps(document, indent=2) + "\n" for name, document in made.items()}


def write(folder: Annotated[Path, typer.Argument(file_okay=False)] = Path("contract")) -> None:
    """Write the JSON Schemas and the AsyncAPI document. The frozen samples are left alone."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in documents().items():
        (folder / name).write_text(text, encoding="utf-8")
        typer.echo(folder / name)


if __name__ == "__main__":
    typer.run(write)
