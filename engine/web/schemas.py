"""Request and response bodies. An image is always a photo's id here, so no request can name a file to read."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, create_model

from pixhound.query.parameters import Image, parameters_of
from pixhound.query.requests import DuplicatesRequest, SearchRequest

Id = Annotated[int, Field(ge=1)]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)


def model_of(request_type: Any) -> Any:
    """The request type's parameters as a model. The request type itself checks their values."""
    fields: dict[str, Any] = {}
    for name, parameter in parameters_of(request_type).items():
        one: Any = Id if parameter.type is Image else parameter.type
        default = None if parameter.repeats else parameter.default
        kind = list[one] | one | None if parameter.repeats else one | None if default is None else one
        fields[name] = kind, Field(default, description=parameter.help)
    return create_model(request_type.__name__, __base__=Body, **fields)


SearchQuery, DuplicatesQuery = model_of(SearchRequest), model_of(DuplicatesRequest)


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


class ReadAs(BaseModel):
    text: str
    kinds: list[str]


class Hit(BaseModel):
    id: int
    path: str
    score: float
    match: str | None = None
    parts: dict[str, float] | None = None
    reading: list[ReadAs] | None = None
    metadata: dict[str, Any] | None = None


class Answer(BaseModel):
    hits: list[Hit]
    notes: list[str]
    reading: list[ReadAs]
