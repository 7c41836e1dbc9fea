"""Where a file's caveats stand today, and whether their code is still what they were about."""

import os
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from anchorwatch.memory.caveats.caveat import Caveat, base_name, file_keys, split_place, symbol_key
from anchorwatch.memory.caveats.fingerprints import fingerprint
from anchorwatch.memory.caveats.lookup import any_caveats, caveats_with_keys
from anchorwatch.memory.history.comparing import own_name
from anchorwatch.memory.history.touching import saved_source
from anchorwatch.memory.history.trails import file_trail, renamed_symbols, symbol_trail
from anchorwatch.memory.projects import Project
from anchorwatch.source.errors import StoreError
from anchorwatch.source.globs import Scope
from anchorwatch.source.symbols import Symbol, find_symbol, symbols_in
from anchorwatch.source.syntax import SourceFile

CHANGED = "code changed since this was written"


@dataclass(frozen=True, slots=True)
class PlacedCaveat:
    caveat: Caveat
    place: str  # the entry of `caveat.places` that led here
    symbol: Symbol | None  # None stands for the first line
    line: int
    changed: bool = False  # the symbol's code is not what it was, or the symbol is gone
    followed: bool = False  # the place names a former path or name

    @property
    def message(self) -> str:
        return f"{self.caveat.text} ({CHANGED})" if self.changed else self.caveat.text


def place_caveats(project: Project, source: SourceFile) -> list[PlacedCaveat]:
    """The caveats of a file or buffer, by line. It may run git, once for each HEAD and file."""
    if not any_caveats(project):
        return []
    file = _File(project, source)
    keys = [key for path in file.paths for key in file_keys(path)]
    keys += [symbol_key(name) for name in file.names]
    placed: dict[tuple[int | str, Symbol | None], PlacedCaveat] = {}
    for caveat in caveats_with_keys(project, keys):
        for one in file.place(caveat):
            placed.setdefault((caveat.id, one.symbol), one)
    for one in placed.values():
        if one.followed:
            _tell_the_hook(project, one.caveat, source.path)
    return sorted(placed.values(), key=lambda one: one.line)


class _File:
    def __init__(self, project: Project, source: SourceFile) -> None:
        self.project, self.source = project, source
        self.symbols = symbols_in(source)
        self.names = {own_name(symbol.qualified_name) for symbol in self.symbols}
        self.paths = {
            path: until for (path, _), until in file_trail(project.checkout, source).places.items()
        }
        self._fingerprints: dict[Symbol, str] = {}

    def place(self, caveat: Caveat) -> list[PlacedCaveat]:
        here = dict.fromkeys(caveat.places_in(self.source.path), False)
        for path, until in self.paths.items():
            if path != self.source.path and (caveat.written_at or 0) <= until:
                # A caveat about a folder or a kind of file stays behind when one file leaves.
                for place in caveat.places_in(path):
                    if base_name(split_place(place)[0]) == base_name(path):
                        here.setdefault(place, True)
        placed = [self._in_file(caveat, place, followed) for place, followed in here.items()]
        placed += [self._arrived(caveat, place) for place in caveat.places if place not in here]
        return [one for one in placed if one]

    def _in_file(self, caveat: Caveat, place: str, followed: bool) -> PlacedCaveat | None:
        glob, name = split_place(place)
        if not name:
            return PlacedCaveat(caveat, place, None, 1, followed=followed)
        if symbol := find_symbol(self.symbols, name):
            return self._on(symbol, caveat, place, followed)
        if symbol := self._renamed(name, caveat.code.get(place, "")):
            return self._on(symbol, caveat, place, True)
        if "*" in base_name(glob) or self._went_elsewhere(caveat, name):
            return None
        was_there = bool(caveat.code.get(place))
        return PlacedCaveat(caveat, place, None, 1, was_there, followed)

    def _arrived(self, caveat: Caveat, place: str) -> PlacedCaveat | None:
        """A caveat of another file, whose symbol has moved to this one."""
        glob, name = split_place(place)
        if own_name(name) not in self.names:
            return None
        checkout = self.project.checkout
        origin = saved_source(checkout, glob.removeprefix("**/").lstrip("/"))
        if find_symbol(symbols_in(origin), name):
            return None
        scope = Scope([glob])
        for symbol in (one for one in self.symbols if one.is_called(own_name(name))):
            stops = symbol_trail(checkout, self.source, symbol.qualified_name).places
            if any(scope.matches(path) and f".{was}".endswith(f".{name}") for path, was in stops):
                return self._on(symbol, caveat, place, True)
            if origin.data and self._fingerprint(symbol) in caveat.code.get(place, "").split():
                return self._on(symbol, caveat, place, True)
        return None

    def _renamed(self, name: str, recorded: str) -> Symbol | None:
        for symbol in self.symbols:
            formers = self._former_names.get(symbol.qualified_name, ())
            if any(f".{former}".endswith(f".{name}") for former in formers):
                return symbol
        # Where git knows nothing, the same code under one other name is the same symbol.
        same = [one for one in self.symbols if recorded and self._fingerprint(one) in recorded]
        return same[0] if len(same) == 1 else None

    def _went_elsewhere(self, caveat: Caveat, name: str) -> bool:
        others = (path for path in caveat.moved_to if path != self.source.path)
        sources = (saved_source(self.project.checkout, path) for path in others)
        return any(find_symbol(symbols_in(source), own_name(name)) for source in sources)

    def _on(self, symbol: Symbol, caveat: Caveat, place: str, followed: bool) -> PlacedCaveat:
        recorded = caveat.code.get(place, "").split()
        changed = bool(recorded) and self._fingerprint(symbol) not in recorded
        line = self.source.line_of(symbol.name_start)
        return PlacedCaveat(caveat, place, symbol, line, changed, followed)

    def _fingerprint(self, symbol: Symbol) -> str:
        if symbol not in self._fingerprints:
            self._fingerprints[symbol] = fingerprint(self.source, symbol)
        return self._fingerprints[symbol]

    @cached_property
    def _former_names(self) -> dict[str, list[str]]:
        names = [symbol.qualified_name for symbol in self.symbols]
        return renamed_symbols(self.project.checkout, self.source, names)


def _tell_the_hook(project: Project, caveat: Caveat, path: str) -> None:
    if caveat.is_shared or path in caveat.moved_to or caveat.places_in(path):
        return
    if os.path.exists(project.checkout.absolute(path)):
        from anchorwatch.memory.caveats.indexing import note_move
        from anchorwatch.memory.store.database import writing

        with suppress(StoreError), writing():  # The next look at the file tries again.
            note_move(caveat, path)
