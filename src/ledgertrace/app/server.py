"""The app's addresses.

A page only reads, and gets a `Visit`. An action gets its workspace, its form as JSON and the user's name, and
answers with JSON, in which `go` names the page to show next. An upload gets the file in place of a form.
"""

import threading
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.routing import Mount, Route

from ledgertrace.app.guard import Guard
from ledgertrace.app.home import Home
from ledgertrace.app.pages import conclude, lookup, scanning, settings, setup, start, work
from ledgertrace.app.visit import NotScannedError, Visit, render, who
from ledgertrace.app.workspace import Workspace
from ledgertrace.books.read import MAX_FILE_BYTES
from ledgertrace.errors import InputError
from ledgertrace.review.record import reading
from ledgertrace.workpaper.page import asset

FormModel = TypeVar("FormModel", bound=BaseModel)
Answer = dict[str, Any]

_LONGEST_FORM = 2**21
_MEDIA = {"css": "text/css", "js": "text/javascript"}


def create_app(folder: Path, key: str, port: int) -> Starlette:
    """Build the app for a folder, to be served on a port of 127.0.0.1 to whoever has the key."""
    home = Home(folder)

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        threading.Thread(target=home.load_ahead, daemon=True).start()
        yield
        await run_in_threadpool(home.close)

    in_engagement = [
        _page("/", work.overview),
        _page("/files", setup.files),
        _page("/accounts", setup.accounts),
        _page("/names", setup.names),
        _page("/settings", settings.show),
        _upload("/files", setup.add_file),
        _action("/files/remove", setup.remove_file, setup.FileName),
        _action("/names", settings.decide_names, settings.NameDecision),
        _action("/settings", settings.change, settings.SettingsForm),
        _action("/scan", scanning.scan, scanning.EmptyForm),
        _action("/stop", scanning.stop, scanning.EmptyForm),
        _action("/verify", scanning.verify, scanning.EmptyForm),
        _page("/progress", scanning.progress),
        Route("/job", lambda request: JSONResponse(scanning.status(_workspace(request)))),
        _page("/findings", work.findings),
        _page("/findings/{id}", work.finding),
        _page("/reconciliation", work.reconciliations),
        _page("/reconciliation/{id}", work.reconciliation),
        _page("/focus", work.focus),
        _page("/focus/{id}", work.focus_item),
        _page("/sample", work.sample),
        _page("/workpaper/{part}", work.part),
        _action("/entries", conclude.enter, conclude.EntryForm),
        _page("/search", lookup.search),
        _page("/entry", lookup.entry),
        *(_page(f"/{kind}", lookup.profile_of(kind)) for kind in lookup.KINDS),
        _page("/conclude", conclude.show),
        _action("/sign", conclude.sign, conclude.SignatureForm),
        _page("/history", conclude.history),
        Route(
            "/export/{what}",
            lambda request: conclude.export(_workspace(request), request.path_params["what"]),
        ),
        _upload("/workbook", conclude.take_workbook),
    ]
    routes = [
        Route("/", start.engagements),
        _action("/new", start.new, start.NewClientForm),
        _action("/demo", start.demo, scanning.EmptyForm),
        _upload("/archive", start.from_archive),
        Route("/static/{name}.{kind}", _static),
        Mount("/e/{engagement}", routes=in_engagement),
    ]
    app = Starlette(
        routes=routes,
        middleware=[Middleware(Guard, key=key, port=port)],
        exception_handlers=dict.fromkeys((InputError, OSError, ClientDisconnect, HTTPException), _refusal),
        lifespan=lifespan,
    )
    app.state.home = home
    return app


def _workspace(request: Request) -> Workspace:
    home: Home = request.app.state.home
    if (workspace := home.workspace(request.path_params["engagement"])) is None:
        raise HTTPException(404)
    return workspace


def _target(request: Request) -> Any:
    """Give what an action acts on: the engagement in its address, or else the folder of them all."""
    return _workspace(request) if "engagement" in request.path_params else request.app.state.home


def _page(path: str, show: Callable[[Visit], Response]) -> Route:
    def endpoint(request: Request) -> Response:
        workspace = _workspace(request)
        obstacle = workspace.take_in_saved_workbook()
        with reading(workspace.folder) as record:
            visit = Visit(request, workspace, record, obstacle)
            try:
                return show(visit)
            except NotScannedError:
                return RedirectResponse(visit.link(""), 303)

    return Route(path, endpoint)


def _action(path: str, act: Callable[[Any, FormModel, str], Answer], form: type[FormModel]) -> Route:
    async def endpoint(request: Request) -> Response:
        _check_length(request, _LONGEST_FORM, "That text is too long to save. Put it in a file of its own.")
        try:
            given = form.model_validate_json(await request.body())
        except ValidationError as error:
            raise InputError(
                "The request was not one that this app's pages make. Reload the page."
            ) from error
        return JSONResponse(await run_in_threadpool(lambda: act(_target(request), given, who(request))))

    return Route(path, endpoint, methods=["POST"])


def _upload(path: str, take: Callable[[Any, str, Path], Answer]) -> Route:
    async def endpoint(request: Request) -> Response:
        limit = f"A file can be at most {MAX_FILE_BYTES // 2**30} GB. Export this one in shorter periods."
        _check_length(request, MAX_FILE_BYTES, limit)
        target = await run_in_threadpool(_target, request)
        # The client's records never pass through the system's temporary folder.
        with TemporaryDirectory(prefix=".upload-", dir=target.folder) as scratch:
            with (received := Path(scratch, "received")).open("wb") as file:
                async for chunk in request.stream():
                    file.write(chunk)
            name = request.query_params.get("name", "")
            return JSONResponse(await run_in_threadpool(take, target, name, received))

    return Route(path, endpoint, methods=["POST"])


def _check_length(request: Request, most: int, message: str) -> None:
    if "content-length" not in request.headers:
        raise HTTPException(411)
    if int(request.headers["content-length"]) > most:
        raise InputError(message)


def _static(request: Request) -> Response:
    name = "{name}.{kind}".format(**request.path_params)
    if name in ("app.css", "app.js", "entries.js", "forms.js", "requests.js"):
        content = (files("ledgertrace.app") / "static" / name).read_text(encoding="utf-8")
    elif name in ("page.css", "page.js"):
        # In a layer, the workpaper's rules give way to the app's wherever both speak.
        content = f"@layer workpaper {{\n{asset(name)}}}" if name.endswith("css") else asset(name)
    else:
        raise HTTPException(404)
    return Response(content, media_type=_MEDIA[request.path_params["kind"]])


def _refusal(request: Request, error: Exception) -> Response:
    status, message = 400, str(error)
    if isinstance(error, HTTPException):
        status = error.status_code
        message = (
            "There is no such page. A new scan may have changed the results."
            if status == 404
            else error.detail
        )
    elif isinstance(error, OSError):
        message = f"{error.filename or 'The folder'} cannot be used: {error.strerror}."
    if request.method == "POST":
        return JSONResponse({"error": message}, status)
    return render(
        request, "refusal", status, message=message, engagement=request.path_params.get("engagement")
    )
