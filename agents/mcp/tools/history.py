"""Why a file or a symbol is as it is."""

from anchorwatch.agents.mcp.tool import Caller, Field, Tool


def _recall_file(
    caller: Caller, path_substring: str, symbol: str = "", max_intents: int = 10
) -> object:
    from anchorwatch.drift.file_context import file_context

    return file_context(path_substring, caller.workspace, symbol, max_intents)


TOOLS = [
    Tool(
        "recall_file",
        "Before changing a file or function: the prompts and commits that shaped it, newest first,"
        " with its caveats and anchors.",
        _recall_file,
        {
            "path_substring": Field("string", "A path, or part of one", required=True),
            "symbol": Field("string", "A function or class"),
            "max_intents": Field("integer", "Default 10"),
        },
        read_only=True,
    )
]
