from fastapi import Response

from aftercall.web.console.call_view import call_page, stored_call
from aftercall.web.console.context import Anyone, SignedIn, redirect
from aftercall.web.console.navigation import own_page
from aftercall.web.console.review_form import ReviewForm
from aftercall.web.console.routing import pages
from aftercall.web.console.sessions import COOKIE, LOCKOUT_S, TooManyAttempts

router = pages()

# Marks the fields of a review that was sent after its session had ended.
_REVIEW = "review."


@router.get("/sign-in")
async def sign_in_page(context: Anyone, to: str = "/") -> Response:
    if context.is_signed_in:
        return redirect(own_page(to) or "/")
    return await context.page("sign_in.html", to=own_page(to))


@router.post("/sign-in")
async def sign_in(context: Anyone, id: str = "") -> Response:
    """With a review to carry on with, the query is that of its call's page."""
    form, request = await context.form(), context.request
    name, to = form.get("name", "").strip(), own_page(form.get("to"))
    review = {k.removeprefix(_REVIEW): v for k, v in form.items() if k.startswith(_REVIEW)}
    address = request.client.host if request.client else ""
    try:
        session = await context.sessions.sign_in(name, form.get("password", ""), address)
        status, problem = 401, "That name and password do not match."
    except TooManyAttempts:
        session = None
        status, problem = 429, f"Too many attempts. Try again in {LOCKOUT_S // 60} minutes."
    if session is None:
        again = {"to": to, "name": name, "review": review, "call_query": request.url.query}
        return await context.page("sign_in.html", status, problem=problem, **again)

    context.session, context.is_new = session, True
    if review:
        return await call_page(context, await stored_call(context, id), ReviewForm.read(review))
    return context.with_cookie(redirect(to or "/"))


@router.post("/sign-out")
async def sign_out(context: SignedIn) -> Response:
    await context.form()
    await context.queue.release()
    await context.sessions.sign_out(context.session)
    response = redirect("/sign-in")
    response.delete_cookie(COOKIE)
    return response
