"""An MCP server from the official SDK, with all that a gate does not cover. With a port it speaks Streamable HTTP."""

import sys

from mcp.server.mcpserver import Context, MCPServer
from mcp_types import SamplingMessage, TextContent

server = MCPServer("library")


@server.tool()
def lend(title: str, days: int = 7) -> str:
    return f"{title} for {days} days"


@server.tool()
async def recommend(context: Context) -> str:
    question = SamplingMessage(role="user", content=TextContent(type="text", text="Name a book."))
    return (await context.session.create_message([question], max_tokens=9)).content.text


@server.resource("library://catalogue")
def catalogue() -> str:
    return "every book"


@server.prompt()
def review() -> str:
    return "Review a book."


if sys.argv[1:]:
    server.run("streamable-http", port=int(sys.argv[1]))
else:
    server.run()
