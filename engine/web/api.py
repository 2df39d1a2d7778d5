"""The routes: `Collection`'s methods and parameter names, as JSON."""

import json
from pathlib import Path
from typing import Annotated, Any

from fastapi import Body, FastAPI, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException

import pixhound
from pixhound.api.editor import Editor
from pixhound.colour.palette import PALETTES
from pixhound.colour.regions import PLACES
from pixhound.errors import ImageError, NotIndexedError, PixhoundError, UsageError
from pixhound.results import Groups, plain
from pixhound.web.schemas import Answer, ColourKeyword, DuplicatesQuery, Feedback, SearchQuery, Tagging
from pixhound.web.thumbnails import Thumbnails

_STATUS: dict[type, int] = {UsageError: 400, NotIndexedError: 404, ImageError: 422}
Upload = Annotated[bytes, Body(media_type="application/octet-stream")]


def _json(value: Any, status: int = 200) -> Response:
    return Response(json.dumps(plain(value), separators=(",", ":")), status, media_type="application/json")


def _groups(groups: Groups) -> Response:
    """The body is the bare list, so the notes go in a header, as a JSON array."""
    response = _json(groups)
    response.headers["Pixhound-Notes"] = json.dumps(groups.notes)
    return response


async def _error(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return _json({"error": error.detail}, error.status_code)
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        if isinstance(first.get("input"), bytes):
            return _json({"error": "send the body as JSON, with 'Content-Type: application/json'"}, 400)
        return _json({"error": f"{'.'.join(map(str, first['loc']))}: {first['msg']}"}, 400)
    return _json({"error": str(error)}, _STATUS.get(type(error), 503))


def create_app(photos: Editor) -> FastAPI:
    # The interactive docs would load scripts from another site; /openapi.json is served.
    app = FastAPI(title="pixhound", version=pixhound.__version__, docs_url=None, redoc_url=None)
    for kind in (PixhoundError, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, _error)
    _add_searches(app, photos)
    _add_reports(app, photos)
    _add_writes(app, photos)
    app.mount("/", StaticFiles(directory=Path(__file__).parent / "static", html=True))
    return app


def _add_searches(app: FastAPI, photos: Editor) -> None:
    """These are plain functions, so FastAPI runs them in threads and a slow one holds up no other request."""

    def answer(parameters: dict[str, Any]) -> Response:
        hits = photos.search(**parameters)
        return _json({"hits": hits, "notes": hits.notes, "reading": hits.reading})

    @app.get("/api/search", response_model=Answer)
    def search(query: Annotated[SearchQuery, Query()]) -> Response:
        """Search, or with no parameters list all photos. Repeat a parameter to give it several values."""
        return answer(dict(query))

    @app.post("/api/search", response_model=Answer)
    def search_json(query: SearchQuery) -> Response:
        """The same search, with its parameters as JSON."""
        return answer(dict(query))

    @app.post("/api/search/upload", response_model=Answer)
    def search_upload(query: Annotated[SearchQuery, Query()], image: Upload = b"") -> Response:
        """Search with the request's body, an image file, as the example."""
        return answer(dict(query, like=image))

    @app.get("/api/duplicates")
    def duplicates(query: Annotated[DuplicatesQuery, Query()]) -> Response:
        """Groups of copies, the original first."""
        return _groups(photos.duplicates(**dict(query)))

    @app.post("/api/duplicates/upload")
    def duplicates_upload(query: Annotated[DuplicatesQuery, Query()], image: Upload = b"") -> Response:
        """The copies of an uploaded image."""
        parameters: dict[str, Any] = dict(query, of=image)
        return _groups(photos.duplicates(**parameters))


def _add_reports(app: FastAPI, photos: Editor) -> None:
    thumbnails = Thumbnails()

    @app.get("/api/ping")
    async def ping() -> Response:
        """Does nothing; shows that the server is up."""
        return _json({})

    @app.get("/api/photos/{id}")
    def describe(id: int) -> Response:
        """A photo's path, colours by region, keywords and texture classes."""
        return _json(photos.describe(id))

    @app.post("/api/describe/upload")
    def describe_upload(image: Upload = b"") -> Response:
        """The same for an uploaded image."""
        return _json(photos.describe(image))

    @app.get("/api/photos/{id}/thumbnail", response_class=Response, responses={200: {"content": {"image/jpeg": {}}}})
    async def thumbnail(request: Request, id: int, size: Annotated[int, Query(ge=16, le=2048)] = 400) -> Response:
        """An upright sRGB JPEG whose longer side is at most `size`."""
        photo = await run_in_threadpool(photos.photo, id)
        version = await run_in_threadpool(thumbnails.version, photo, size)
        headers = {"ETag": version, "Cache-Control": "private, no-cache"}
        if request.headers.get("if-none-match") == version:
            return Response(None, 304, headers)
        return Response(await thumbnails.get(photo, size, version), 200, headers, "image/jpeg")

    @app.get("/api/keywords")
    def keywords() -> Response:
        """Every keyword, with its linked colours and how many photos are tagged with it."""
        return _json(photos.keywords.list())

    @app.get("/api/info")
    def info() -> Response:
        """The index's size, settings and folders, and the colours and places that queries can use."""
        found = photos.info()
        colours = PALETTES[found.settings["palette"]].names
        return _json(found._asdict() | {"readonly": photos.readonly, "colours": colours, "places": list(PLACES)})


def _add_writes(app: FastAPI, photos: Editor) -> None:
    def writable() -> Editor:
        if photos.readonly:
            raise HTTPException(403, "this server is read-only")
        return photos

    @app.post("/api/feedback")
    def feedback(body: Feedback) -> Response:
        """Teach the text's keywords from good and bad photos. It is stored."""
        return _json({"keywords": writable().feedback(body.text, good=body.good, bad=body.bad)})

    @app.post("/api/tag")
    def tag(body: Tagging) -> Response:
        """Give photos a keyword."""
        writable().tag(body.keyword, body.images)
        return _json({})

    @app.post("/api/untag")
    def untag(body: Tagging) -> Response:
        """Take a keyword off photos."""
        writable().untag(body.keyword, body.images)
        return _json({})

    @app.post("/api/undo")
    def undo() -> Response:
        """Take back the last tag, untag, feedback or import."""
        return _json(writable().undo())

    @app.post("/api/keywords")
    def add_keyword(body: ColourKeyword) -> Response:
        """Link a keyword to a colour."""
        writable().keywords.add(body.colour, body.keyword)
        return _json({})

    @app.delete("/api/keywords")
    def delete_keyword(keyword: str) -> Response:
        """Take a keyword out of the colour table."""
        writable().keywords.delete(keyword)
        return _json({})

    @app.post("/api/keywords/learn")
    def learn_keywords() -> Response:
        """Link each tag to the colours that dominate its photos."""
        return _json(writable().keywords.learn())
