"""Reading and changing a collection."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Response, UploadFile
from pydantic import BaseModel, Field

from ngm_core import BuildReport, Entity, FileReport, StoredDocument
from ngm_core.config import StrictModel, parse_labels
from ngm_core.inspection import browse
from ngm_core.records import DocumentEntry

from .. import changes
from ..replies import Calling, reply

router = APIRouter()
Text = Annotated[str, Query(min_length=1, max_length=4096)]


class Collections(BaseModel):
    collections: list[str]
    presets: list[str]
    read_only: bool


class Status(BaseModel):
    """Counts are of what the caller's key may see."""

    collection: str
    documents: int
    chunks: int
    snapshot: int | None
    pending_writes: int


class Documents(BaseModel):
    documents: list[DocumentEntry]


class Conflict(BaseModel):
    detail: str
    files: list[FileReport]


class Records(StrictModel):
    documents: list[dict[str, Any]] = Field(min_length=1, description="Each has `text`, and may have `id` and `title`.")
    collection: str | None = None


@router.get("/collections")
async def collections(caller: Calling) -> Collections:
    presets = list(caller.collection(caller.names[0]).pipeline.presets) if caller.names else []
    return Collections(collections=caller.names, presets=presets, read_only=caller.rights.read_only)


@router.get("/status")
async def status(caller: Calling, collection: str | None = None) -> Status:
    name = caller.name(collection)
    return Status(
        collection=name, pending_writes=caller.service.writes.get(name, 0), **await caller.read(name, browse.counts)
    )


@router.get("/documents", response_model=Documents)
async def list_documents(
    caller: Calling,
    collection: str | None = None,
    offset: Annotated[int, Query(ge=0)] = 0,
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
) -> Response:
    return reply({"documents": await caller.read(collection, browse.list_documents, offset, limit)})


@router.get("/document", response_model=StoredDocument)
async def read_document(caller: Calling, id: Text, collection: str | None = None) -> Response:
    """Its text, which the offsets of passages and citations point into."""
    return reply(await caller.read(collection, browse.read_document, id))


@router.get("/entity", response_model=Entity)
async def read_entity(caller: Calling, name: Text, collection: str | None = None) -> Response:
    """A node of the graph, with its neighbours and its documents."""
    return reply(await caller.read(collection, browse.read_entity, name))


@router.post("/documents", response_model=BuildReport)
async def add_documents(body: Records, caller: Calling) -> Response:
    """Add or replace records. The reply comes once they can be searched."""
    return reply(await caller.write(body.collection, changes.add_records, body.documents))


@router.post("/files", response_model=BuildReport, responses={409: {"model": Conflict}})
async def add_files(
    files: list[UploadFile],
    caller: Calling,
    collection: str | None = None,
    replace: bool = False,
    label: Annotated[
        list[str] | None, Query(description="KEY=VALUE, as metadata. It is remembered for each file.")
    ] = None,
    exclude: Annotated[list[str] | None, Query(description="A glob of names to leave out.")] = None,
    url_prefix: Annotated[str | None, Query(description="With a file's name, it gives the file's `url`.")] = None,
) -> Response:
    """Add files of any format that `ngm index` reads. A new file's id is `upload:` and its name. One whose name is
    that of a different file goes in only with `replace`, and takes that file's place."""
    caller.check_writes()
    uploads = [(file.filename or "", await file.read()) for file in files]
    options = {"labels": parse_labels(label or []), "exclude": exclude or [], "url_prefix": url_prefix}
    return reply(await caller.write(collection, changes.add_files, uploads, replace, options))


@router.delete("/documents", response_model=BuildReport)
async def delete_documents(
    caller: Calling, id: Annotated[list[str], Query(min_length=1)], collection: str | None = None
) -> Response:
    """Remove documents by id, or by their exact source. If one is unknown, none is removed."""
    return reply(await caller.write(collection, changes.delete, id))
