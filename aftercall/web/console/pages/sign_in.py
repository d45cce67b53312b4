import re

from fastapi import Response

from aftercall.web.console.context import Anyone, SignedIn, pages, redirect
from aftercall.web.console.sessions import COOKIE, LOCKOUT_S, TooManyAttempts

router = pages()

# No second slash, backslash or control character: a browser could read any of them as a host.
_OWN_PAGE = re.compile(r"/[a-z]*(\?[!-~]*)?")


def _destination(asked: str) -> str:
    return asked if _OWN_PAGE.fullmatch(asked) else "/"


@router.get("/sign-in")
async def sign_in_page(context: Anyone, to: str = "/") -> Response:
    if context.reviewer:
        return redirect(_destination(to))
    return await context.page("sign_in.html", to=_destination(to), name="", problem=None)


@router.post("/sign-in")
async def sign_in(context: Anyone) -> Response:
    form = await context.form()
    name, to = form.get("name", "").strip(), _destination(form.get("to", ""))
    address = context.request.client.host if context.request.client else ""
    try:
        if session := await context.sessions.sign_in(name, form.get("password", ""), address):
            return context.with_cookie(redirect(to), session)
        status, problem = 401, "That name and password do not match."
    except TooManyAttempts:
        status, problem = 429, f"Too many attempts. Try again in {LOCKOUT_S // 60} minutes."
    return await context.page("sign_in.html", status, to=to, name=name, problem=problem)


@router.post("/sign-out")
async def sign_out(context: SignedIn) -> Response:
    await context.form()
    await context.sessions.sign_out(context.session)
    response = redirect("/sign-in")
    response.delete_cookie(COOKIE)
    return response
