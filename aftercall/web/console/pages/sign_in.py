import re

from fastapi import Response

from aftercall.web.console.sessions import BRAKE_S, COOKIE, TooManyAttempts
from aftercall.web.console.visit import Admitted, Anyone, pages, redirect

router = pages()

# No second slash, backslash or control character: a browser could read any of them as a host.
_OWN_PAGE = re.compile(r"/[a-z]*(\?[!-~]*)?")


def _destination(asked: str) -> str:
    return asked if _OWN_PAGE.fullmatch(asked) else "/"


@router.get("/sign-in")
async def sign_in_page(visit: Anyone, to: str = "/") -> Response:
    if visit.reviewer:
        return redirect(_destination(to))
    return await visit.page("sign_in.html", to=_destination(to), name="", problem=None)


@router.post("/sign-in")
async def sign_in(visit: Anyone) -> Response:
    form = await visit.form()
    name, to = form.get("name", "").strip(), _destination(form.get("to", ""))
    address = visit.request.client.host if visit.request.client else ""
    try:
        if session := await visit.sessions.sign_in(name, form.get("password", ""), address):
            return visit.with_cookie(redirect(to), session)
        status, problem = 401, "That name and password do not match."
    except TooManyAttempts:
        status, problem = 429, f"Too many attempts. Try again in {BRAKE_S // 60} minutes."
    return await visit.page("sign_in.html", status, to=to, name=name, problem=problem)


@router.post("/sign-out")
async def sign_out(visit: Admitted) -> Response:
    await visit.form()
    await visit.sessions.sign_out(visit.session)
    response = redirect("/sign-in")
    response.delete_cookie(COOKIE)
    return response
