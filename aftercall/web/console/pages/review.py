"""A call's page, and the review that is given on it.

The id travels in the query: in a path, a browser would rewrite one such as `..`.
"""

from fastapi import HTTPException, Response
from fastapi.responses import PlainTextResponse

from aftercall.commands.review import give_review
from aftercall.web.console import call_view
from aftercall.web.console.call_view import call_page, stored_call
from aftercall.web.console.context import Anyone, SignedIn, SignInFirst, redirect
from aftercall.web.console.navigation import Navigation, go_to_next_call
from aftercall.web.console.review_form import ReviewForm
from aftercall.web.console.routing import pages

router = pages()


@router.get("/call")
async def call(context: SignedIn, id: str = "") -> Response:
    return await call_page(context, await stored_call(context, id))


@router.post("/call")
async def review(context: Anyone, id: str = "") -> Response:
    fields, has_token = await context.form_of_any_session()
    if not context.is_signed_in:
        if "base_revision" not in fields:
            raise SignInFirst
        # The sign-in form carries the review, so that its unredacted note is stored nowhere.
        query = context.request.url.query
        return await context.page("sign_in.html", 401, review=fields, call_query=query)
    form = ReviewForm.read(fields)
    if not has_token:
        return await call_page(context, await stored_call(context, id), form, 403)

    service, navigation = context.service, context.query(Navigation)
    result = await give_review(service.backend, id, form.request, context.reviewer, service.clock())
    if result.status == "erased":
        raise HTTPException(410, "This call has been erased, and can no longer be reviewed.")
    if result.state is None:
        raise HTTPException(404, "This call is no longer stored, or has not been decided yet.")
    if result.status == "stale":
        return await call_page(context, result.state, form, 409)

    pending = 1 if result.status == "pending" else None
    if not navigation.queue:
        return redirect("/call", id=id, saved=id, pending=pending, back=navigation.back)
    if pending:
        await context.queue.skip(id)  # It stays in the queue until aggregation catches up.
    return await go_to_next_call(context, saved=id, pending=pending)


@router.post("/call/skip")
async def skip(context: SignedIn, id: str = "") -> Response:
    await context.form()
    await context.queue.skip((await stored_call(context, id)).call_id)
    return await go_to_next_call(context)


@router.post("/call/preview")
async def preview(context: SignedIn, id: str = "") -> Response:
    form = ReviewForm.read(await context.form())
    state = await stored_call(context, id)
    return PlainTextResponse(await call_view.preview(context, state.call_id, form))
