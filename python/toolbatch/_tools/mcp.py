"""An MCP server's tools."""

from __future__ import annotations

import asyncio
import inspect
from collections.abc import AsyncIterator, Mapping
from typing import Any

from .. import _core
from .._errors import ToolError, invalid
from .._objects import loads
from .declarations import Declarations, Input
from .source import Source
from .tool import Tool


async def mcp_tools(session: Any, declarations: Mapping[str, Declarations] | None = None) -> list[Tool[..., Any]]:
    """The tools of an MCP `ClientSession` or `Client`, for a `Toolbox`.

    MCP cannot say what a tool touches, so a tool without `readOnlyHint` runs alone unless `declarations`
    gives its `reads` and `writes`, under its name.
    """
    unused = dict(declarations or {})
    tools: list[Tool[..., Any]] = []
    async for listed in _listed(session):
        # `call_tool` cannot run a tool that runs only as a task.
        if listed.get("execution", {}).get("taskSupport") == "required":
            continue
        name = listed["name"]
        legal = _core.mcp_tool_name(listed["name"])
        is_read_only = listed.get("annotations", {}).get("readOnlyHint") is True
        declared: Declarations = {"name": legal, "read_only": is_read_only}
        # A tool may be declared under the server's name for it, or under the one that Claude sees.
        declared.update(unused.pop(name if name in unused else legal, {}))
        tools.append(Tool(_source(session, listed), declared))
    if unused:
        raise invalid(f"The MCP server has no callable tool named {next(iter(unused))!r}.")
    return tools


async def _listed(session: Any) -> AsyncIterator[dict[str, Any]]:
    from mcp.types import PaginatedRequestParams

    takes_params = "params" in inspect.signature(session.list_tools).parameters
    cursor: str | None = None
    seen: set[str | None] = set()
    while cursor not in seen:
        seen.add(cursor)
        arguments = {"params": PaginatedRequestParams(cursor=cursor)} if takes_params else {"cursor": cursor}
        page = _on_the_wire(await session.list_tools(**arguments))
        for listed in page["tools"]:
            yield listed
        cursor = page.get("nextCursor")


def _on_the_wire(model: Any) -> Any:
    """The protocol's names, which are the same in every version of the package."""
    return model.model_dump(mode="json", by_alias=True, exclude_none=True)


def _source(session: Any, listed: dict[str, Any]) -> Source:
    async def run(_: str, input: Input, context: Any) -> object:
        async def report(progress: float, total: float | None, message: str | None) -> None:
            context.progress({"progress": progress, "total": total, "message": message})

        return _output(_on_the_wire(await session.call_tool(listed["name"], input, progress_callback=report)))

    described = {"description": listed["description"]} if listed.get("description") else {}
    definition = {"name": listed["name"], **described, "input_schema": listed["inputSchema"]}
    # A `Client` and its session are one server.
    server = getattr(session, "session", session)
    return Source(definition, run, is_async=True, server=server, loop=asyncio.get_running_loop())


def _output(result: dict[str, Any]) -> object:
    output = loads(_core.mcp_output(_core.dumps(result)))
    if result.get("isError"):
        raise ToolError(output)
    return output
