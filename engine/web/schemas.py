"""Request and response bodies. An image is always a photo's id here, so no request can name a file to read."""

from typing import Annotated, Any, Literal, TypeVar
from urllib.parse import parse_qs

from pydantic import BaseModel, ConfigDict, Field
from starlette.requests import Request

from pixhound.settings import DUPLICATE_THRESHOLD

_REPEATABLE = ("good", "bad", "under", "glob", "tag")

Id = Annotated[int, Field(ge=1)]
Glob = Annotated[str, Field(max_length=1000)]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)


class Filters(Body):
    under: list[str] | str | None = None
    glob: Annotated[list[Glob], Field(max_length=32)] | Glob | None = None
    date: str | None = None
    min_size: str | None = None
    orientation: Literal["landscape", "portrait", "square"] | None = None
    tag: list[str] | str | None = None


class SearchQuery(Filters):
    text: str | None = None
    like: Id | None = None
    by: Literal["scene", "colour", "color", "texture", "neural"] | None = None
    good: list[Id] | None = None
    bad: list[Id] | None = None
    refine: Literal["kernel", "rocchio"] | None = None
    alpha: float = 1.0
    beta: float = 0.75
    gamma: float = 0.25
    limit: Annotated[int, Field(ge=0, description="0 returns every hit.")] = 20
    offset: int = 0
    min_score: float = 0.0
    exact: bool = False
    explain: bool = False


class DuplicatesQuery(Filters):
    of: Id | None = None
    threshold: float = DUPLICATE_THRESHOLD


class Feedback(Body):
    text: str
    good: list[Id] = []
    bad: list[Id] = []


class Tagging(Body):
    keyword: str
    images: list[Id]


class ColourKeyword(Body):
    colour: str
    keyword: str


class Hit(BaseModel):
    id: int
    path: str
    score: float
    match: Literal["tag", "feedback", "colour", "guess"] | None = None
    parts: dict[str, float] | None = None


class Answer(BaseModel):
    hits: list[Hit]
    notes: list[str]


Query = TypeVar("Query", bound=Filters)


def from_url(model: type[Query], request: Request) -> Query:
    """One call into pydantic, where FastAPI would take longer over each absent parameter than a search takes."""
    values = parse_qs(request.scope["query_string"].decode("latin-1"), keep_blank_values=True, errors="surrogateescape")
    return model.model_validate({name: each if name in _REPEATABLE else each[-1] for name, each in values.items()})


def documented(model: type[Filters], upload: bool = False) -> dict[str, Any]:
    """The OpenAPI description of a route that calls `from_url`."""
    fields = model.model_json_schema()["properties"]
    extra: dict[str, Any] = {
        "parameters": [{"name": name, "in": "query", "schema": field} for name, field in fields.items()]
    }
    image = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
    return extra | ({"requestBody": {"required": True, "content": image}} if upload else {})
