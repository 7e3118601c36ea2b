"""The Model Context Protocol tools, the same over stdio and over HTTP."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Annotated, Any, Self

from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError
from mcp.server.transport_security import TransportSecuritySettings
from mcp.types import ToolAnnotations
from pydantic import Field
from starlette.applications import Starlette

from ngm_core import Citation, Entity, NgmError, Passage
from ngm_core.inspection import browse
from ngm_core.questions.request import make_request
from ngm_core.records import Where

from .access import Caller
from .replies import status_of

_PAGE = 20_000  # characters
Name = Annotated[str | None, Field(description="Needed only where the server has several collections.")]
Filter = Annotated[Where | None, Field(description='Metadata filter, such as {"year": {"gte": 2020}}.')]
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Hit:
    """A passage without the scores behind it, which would only fill an agent's context."""

    doc_id: str
    title: str
    page: int | None
    heading: str
    start: int
    text: str
    linked_by: list[str]
    url: str | None

    @classmethod
    def of(cls, passage: Passage) -> Self:
        return cls(
            doc_id=passage.doc_id,
            title=passage.title,
            page=passage.page,
            heading=passage.heading,
            start=passage.start,
            text=passage.text,
            linked_by=[hop.via for hop in passage.why.chain if hop.via],
            url=passage.url,
        )


@dataclass(frozen=True)
class Hits:
    passages: list[Hit]
    notes: list[str]


@dataclass(frozen=True)
class CitedAnswer:
    text: str
    citations: list[Citation]
    notes: list[str]


@dataclass(frozen=True)
class Excerpt:
    title: str
    text: str
    length: int  # of the whole document
    next_start: int | None


def make_mcp(caller_of: Callable[[Context], Caller]) -> MCPServer:
    server = MCPServer("ngm", instructions="Finds evidence that is spread over several documents.", log_level="WARNING")
    tool = server.tool(annotations=ToolAnnotations(read_only_hint=True, open_world_hint=False))

    @contextmanager
    def calling(context: Context) -> Iterator[Caller]:
        try:
            yield caller_of(context)
        except NgmError as error:
            if status_of(error) >= 500:
                _log.error("A tool failed: %s", error)
            raise ToolError(str(error)) from None

    @tool
    async def search(
        context: Context, query: str, k: int = 5, where: Filter = None, preset: str = "default", collection: Name = None
    ) -> Hits:
        """Find the passages that together answer a question. Pass the whole question: the search follows its hops."""
        with calling(context) as caller:
            result = await caller.search(collection, make_request(query, k, where, preset))
        return Hits([Hit.of(passage) for passage in result.passages], result.notes)

    @tool
    async def ask(
        context: Context, query: str, k: int = 5, where: Filter = None, preset: str = "default", collection: Name = None
    ) -> CitedAnswer:
        """Answer a question from the documents, with citations."""
        with calling(context) as caller:
            answer = await caller.ask(collection, make_request(query, k, where, preset))
        return CitedAnswer(answer.text, answer.citations, answer.notes)

    @tool
    async def read_document(
        context: Context, doc_id: str, start: Annotated[int, Field(ge=0)] = 0, collection: Name = None
    ) -> Excerpt:
        """Read up to 20,000 characters of a document, from the offset `start`."""
        with calling(context) as caller:
            document = await caller.read(collection, browse.read_document, doc_id)
        end, length = start + _PAGE, len(document.text)
        return Excerpt(document.title, document.text[start:end], length, end if end < length else None)

    @tool
    async def neighbours(context: Context, entity: str, collection: Name = None) -> Entity:
        """List the entities related to one, each with the relation and the document that states it."""
        with calling(context) as caller:
            return await caller.read(collection, browse.read_entity, entity)

    return server


def make_mcp_app() -> Starlette:
    """Stateless, so that any replica can take any request. Hosts, origins and keys are the guard's business."""

    def caller_of(context: Any) -> Caller:
        return context.request_context.request.scope["caller"]

    unchecked = TransportSecuritySettings(enable_dns_rebinding_protection=False)
    return make_mcp(caller_of).streamable_http_app(
        json_response=True, stateless_http=True, transport_security=unchecked
    )
