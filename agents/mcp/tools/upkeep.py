from typing import Any

from anchorwatch.agents.mcp.tool import Caller, Field, Tool


def consolidate(caller: Caller, **options: Any) -> Any:
    from anchorwatch.memory.upkeep import consolidation

    return consolidation.consolidate(caller.project(), caller.actor, **options)


TOOLS = [
    Tool(
        "consolidate",
        "Fold cold, unimportant, related memories into summaries, and repeated outcomes into"
        " how-tos. Originals stay findable.",
        consolidate,
        {
            "scope": Field("string", choices=("project", "global", "all")),
            "min_age_days": Field("number", "Default 30"),
            "dry_run": Field("boolean"),
        },
    )
]
