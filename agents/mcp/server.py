"""The MCP server. Tools load on first use, so that the handshake waits for the SDK alone."""

import importlib
import os
import pkgutil
from functools import cache
from typing import Any

import anyio
import mcp_types as types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from anchorwatch.agents.mcp import tools
from anchorwatch.agents.mcp.tool import Caller, Tool
from anchorwatch.memory.actors import current_actor
from anchorwatch.memory.answers import to_json
from anchorwatch.source.errors import AnchorwatchError, NotFound

INSTRUCTIONS = (
    "Anchorwatch is this project's memory. Call recall before a task and recall_file before"
    " changing unfamiliar code. Call remember when something fails or surprises you, and"
    " declare_anchor when the user settles a decision. Never relax an anchor unless the user asks."
)


@cache
def all_tools() -> dict[str, Tool]:
    names = (f"{tools.__name__}.{module.name}" for module in pkgutil.iter_modules(tools.__path__))
    return {tool.name: tool for name in names for tool in importlib.import_module(name).TOOLS}


def describe(tool: Tool) -> types.Tool:
    return types.Tool(
        name=tool.name,
        description=tool.description,
        input_schema=tool.schema(),
        annotations=types.ToolAnnotations(read_only_hint=True) if tool.read_only else None,
    )


def call_tool(
    offered: dict[str, Tool], caller: Caller, params: types.CallToolRequestParams
) -> types.CallToolResult:
    try:
        if params.name not in offered:
            raise NotFound(f"There is no tool {params.name!r}.", f"Use: {', '.join(offered)}.")
        answer = offered[params.name].call(caller, params.arguments or {})
    except (AnchorwatchError, OSError) as error:
        return types.CallToolResult(content=[types.TextContent(text=str(error))], is_error=True)
    text = answer if isinstance(answer, str) else to_json(answer)
    return types.CallToolResult(content=[types.TextContent(text=text)])


def serve_stdio() -> None:
    caller = Caller(current_actor(), os.environ.get("CLAUDE_PROJECT_DIR") or os.getcwd())

    async def on_list_tools(context: ServerRequestContext[Any], _: Any) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[describe(tool) for tool in all_tools().values()])

    async def on_call_tool(
        context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        client = context.session.client_params
        caller.actor = current_actor(client.client_info.name if client else "agent")
        return call_tool(all_tools(), caller, params)

    server = Server(
        "anchorwatch",
        instructions=INSTRUCTIONS,
        on_list_tools=on_list_tools,
        on_call_tool=on_call_tool,
    )

    async def run() -> None:
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    anyio.run(run)
