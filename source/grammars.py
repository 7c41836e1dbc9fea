"""Loading tree-sitter and its grammars.

The wheels' `__init__` files import `typing` and `importlib.resources`, which take longer than
the hook's whole check, so their extension modules are loaded directly.
"""

from __future__ import annotations

import os
import sys
from functools import cache
from importlib.machinery import PathFinder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    import tree_sitter


@cache
def load_grammar(grammar: str) -> tree_sitter.Language:
    package, _, function = grammar.partition(":")
    pointer = getattr(_binding(package), function or "language")()
    loaded: tree_sitter.Language = _binding("tree_sitter").Language(pointer)
    return loaded


def parse(grammar: str, data: bytes, old: tree_sitter.Tree | None = None) -> tree_sitter.Tree:
    parser: tree_sitter.Parser = _binding("tree_sitter").Parser(load_grammar(grammar))
    return parser.parse(data) if old is None else parser.parse(data, old)


def _binding(package: str) -> Any:
    name = f"{package}._binding"
    if name not in sys.modules:
        outer = PathFinder.find_spec(package)
        folder = os.path.dirname(outer.origin or "") if outer else ""
        spec = PathFinder.find_spec(name, [folder])
        if spec is None or spec.loader is None:
            raise ModuleNotFoundError(f"{package} is not installed", name=package)
        module = spec.loader.create_module(spec)
        assert module is not None
        spec.loader.exec_module(module)
        sys.modules[name] = module
    return sys.modules[name]
