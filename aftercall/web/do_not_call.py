"""The do-not-call list over the API."""

from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from io import BufferedReader, BytesIO, RawIOBase
from typing import Annotated, Any, Literal, cast

from fastapi import APIRouter, Header, HTTPException, Query, Request, Response
from fastapi.responses import JSONResponse, StreamingResponse

from aftercall.commands import do_not_call
from aftercall.commands.list_import import Unreadable, import_rows, rows_of_file, rows_of_texts
from aftercall.files.sources import Fault
from aftercall.files.writing import row_chunks
from aftercall.web.service import Served, read_limited, read_model
from schemas.base import BadRecord, Contract
from schemas.numbers import DoNotCallHistory, Moment, read_moment

# Two million numbers or so. `aftercall dnc import` has no limit.
_MAX_FILE_BYTES = 32 * 1024 * 1024
_MAX_ENTRY_BYTES = 16 * 1024
_MAX_REPORTED = 10_000

Reviewer = Annotated[str, Header(alias="X-Reviewer", max_length=64)]

router = APIRouter(prefix="/dnc")


class _Entry(Contract, extra="forbid"):
    reason: str = ""
    source: str = "api"
    author: str | None = None
    at: Moment | None = None


class _Numbers(Contract, extra="forbid", coerce_numbers_to_str=True):
    phones: list[str]


@router.get("")
async def export(
    service: Served, form: Annotated[Literal["csv", "jsonl"], Query(alias="format")] = "csv"
) -> Response:
    await service.backend.tables.check()  # Once the reply has begun, it is too late for a 503.
    columns = do_not_call.EXPORT_COLUMNS if form == "csv" else None
    rows = do_not_call.export(service.backend, service.settings)
    kind = "text/csv" if columns else "application/jsonl"
    return StreamingResponse(row_chunks(rows, columns, dialled=["phone"]), media_type=kind)


@router.post("/import")
async def import_list(
    request: Request,
    service: Served,
    list_name: Annotated[str | None, Query(alias="list")] = None,
    replace: bool = False,
    column: str | None = None,
    source: str = "api",
    author: str | None = None,
    at: str | None = None,
    reviewer: Reviewer = "",
) -> Response:
    """The body is the file itself, or `{"phones": [...]}` as JSON."""
    region, kind = service.settings.region, request.headers.get("content-type", "")
    if kind.startswith("multipart/"):
        raise HTTPException(415, "send the file itself as the body, as curl's --data-binary does")
    if kind.startswith("application/json"):
        rows = rows_of_texts((await read_model(request, _Numbers, _MAX_FILE_BYTES)).phones, region)
    else:
        body = (await read_limited(request, _MAX_FILE_BYTES)).removeprefix(BOM_UTF8)
        rows = rows_of_file(BufferedReader(cast(RawIOBase, BytesIO(body))), region, column)
    problems: list[dict[str, object]] = []

    def report(bad: Unreadable | Fault) -> None:
        if len(problems) < _MAX_REPORTED:
            # A cause can quote a header whose bytes are not UTF-8, which JSON cannot hold.
            cause = bad.cause.encode(errors="replace").decode()
            problems.append({"line": bad.line, "sheet": bad.sheet, "cause": cause})

    with _refusals():
        dated, by = read_moment(at) if at else None, _author(author, reviewer)
        entry = do_not_call.new_entry(
            "listed", service.clock(), at=dated, source=source, author=by, list_name=list_name
        )
        result = await import_rows(service.backend, entry, rows, report, replace=replace)
    failed = result.not_replaced or (result.unreadable and not result.numbers)
    return JSONResponse(asdict(result) | {"problems": problems}, 422 if failed else 200)


@router.post("/{phone}/lift")
async def lift(phone: str, request: Request, service: Served, reviewer: Reviewer = "") -> Response:
    details = await _details(request, reviewer)
    with _refusals():
        backend, settings, now = service.backend, service.settings, service.clock()
        return _reply(await do_not_call.lift(backend, settings, phone, now, **details))


@router.post("/{phone}")
async def add(phone: str, request: Request, service: Served, reviewer: Reviewer = "") -> Response:
    details = await _details(request, reviewer)
    with _refusals():
        backend, settings, now = service.backend, service.settings, service.clock()
        return _reply(await do_not_call.add(backend, settings, phone, now, **details))


@router.get("/{phone}")
async def show(phone: str, service: Served) -> Response:
    with _refusals():
        return _reply(await do_not_call.history(service.backend, service.settings, phone))


async def _details(request: Request, reviewer: str) -> dict[str, Any]:
    given = await read_model(request, _Entry, _MAX_ENTRY_BYTES)
    return dict(given) | {"author": _author(given.author, reviewer)}


def _author(named: str | None, reviewer: str) -> str:
    return named or (f"api:{reviewer}" if reviewer else "api")


def _reply(history: DoNotCallHistory) -> Response:
    return Response(history.model_dump_json(), media_type="application/json")


@contextmanager
def _refusals() -> Iterator[None]:
    try:
        yield
    except BadRecord as error:
        status = 409 if isinstance(error, do_not_call.NothingToLift) else 422
        raise HTTPException(status, str(error)) from None
