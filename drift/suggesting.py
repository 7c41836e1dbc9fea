"""Proposing anchors from the rules that a project has already written down in prose."""

import re
from collections.abc import Iterator
from typing import Any

from anchorwatch.drift.declaring import Declared, flagged_today, store_anchor
from anchorwatch.drift.rulebook import load_rulebook
from anchorwatch.memory.projects import Project
from anchorwatch.memory.proposals import flag_proposal, get_proposal, mark_accepted
from anchorwatch.memory.store.database import writing
from anchorwatch.source.errors import BadInput
from anchorwatch.source.globs import Scope
from anchorwatch.source.listing import list_files
from anchorwatch.source.syntax import SourceFile

_FOLDER_RULES = ("CLAUDE.md", "AGENTS.md", "GEMINI.md", ".cursorrules", ".windsurfrules")
_RULE_FILES = Scope(
    (
        *_FOLDER_RULES,
        "**/.{cursor,claude,windsurf}/rules/**/*.{md,mdc}",
        ".github/copilot-instructions.md",
        ".github/instructions/*.md",
        "**/{adr,adrs,ADR,ADRs,decisions,architecture-decisions}/**/*.md",
    )
)
_MAX_SENTENCE = 600
_CODE = r"`[^`]{1,80}`"
# Without backticks, only a word that ends its clause is taken for a name.
_BARE = r"[\w@][\w./@-]*(?<![.s])(?:\(\))?(?= *(?:[;,:(—–]|\.(?: |$)|- |$))"
_LIST = rf"(?P<banned>{_CODE}(?:(?:,? +(?:or|and|nor) +|, *| */ *){_CODE})*)"
_NEGATION = r"(?:never|do not|don't|must not|should not|shouldn't|will not|won't|no longer)"
_USING = r"(?:ever )?(?:use|import|call|run|add|install|require|depend on|introduce)"
_FILLER = r"(?:(?:the|a|an|any|raw|bare|plain) )*"
_BANS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"\b{_NEGATION} {_USING} {_FILLER}{_LIST}",
        rf"\b{_NEGATION} (?:use|import|install) (?P<banned>(?!(?:it|them|this|that)\b){_BARE})",
        rf"(?:\b(?:avoid|stop)(?: using| calling| importing)?|^no|^never) {_FILLER}{_LIST}",
        rf"{_LIST} (?:\w+ )?(?:is|are) (?:banned|forbidden|prohibited|deprecated|not allowed)",
        rf"{_LIST} (?:must|should) (?:not|never) be (?:used|imported|called)",
        rf"\b(?:use|prefer)\b.*?(?:instead of|rather than|\bover|\bnot|\bnever) {_FILLER}{_LIST}",
        rf"{_LIST} *(?:[はを]|の使用は?)? *(?:使わない|使用しない|(?:使用)?禁止|ではなく)",
    )
]
_PREFERRED = re.compile(rf"(?:\b(?:use|prefer) {_FILLER}|ではなく *)({_CODE})", re.IGNORECASE)
_LAPSED = re.compile(r"^\W*status\W+(?:superseded|rejected|deprecated)", re.I | re.M)
_FRONT_MATTER_GLOBS = re.compile(r"^(?:globs|applyTo|paths): *(.+)$", re.MULTILINE)


def suggest(project: Project, actor: str) -> None:
    """Queue a proposal for each rule that no anchor has yet. Running it again adds nothing."""
    taken = {term.lower() for term in load_rulebook(project).by_term}
    for path in filter(_RULE_FILES.matches, list_files(project.checkout)):
        if project.checkout.relative(path) != path:
            continue  # a link, as CLAUDE.md often is to AGENTS.md
        text = SourceFile.read(project.checkout, path).data.decode(errors="replace")
        for line, draft in drafts_in(path, text):
            terms = {term.lower() for term in draft["violation_signal"]}
            if not terms <= taken:
                source = f"{path}:{line}"
                flag_proposal(project, draft.pop("statement"), actor, source=source, draft=draft)
                taken |= set() if "affects" in draft else terms


def accept_proposal(project: Project, proposal_id: int, actor: str) -> Declared:
    with writing():
        proposal = get_proposal(project, proposal_id)
        if proposal.status == "accepted":
            raise BadInput(f"Proposal {proposal_id} was accepted. {proposal.resolution}.")
        fields = {"statement": proposal.statement, "domain": proposal.domain}
        fields["rationale"] = proposal.rationale or (proposal.source and f"From {proposal.source}")
        anchor = store_anchor(project, fields | proposal.draft, actor)
        mark_accepted(project, proposal_id, anchor.name, actor)
    return flagged_today(project, anchor)


def drafts_in(path: str, text: str) -> Iterator[tuple[int, dict[str, Any]]]:
    if _LAPSED.search(text):
        return
    affects = _affects(path, text)
    for line, sentence in _sentences(text):
        spans = [match["banned"] for ban in _BANS for match in ban.finditer(sentence)]
        terms = [_term(code) for span in spans for code in re.findall(_CODE, span) or [span]]
        if terms := [term for term in dict.fromkeys(terms) if term]:
            draft: dict[str, Any] = {"statement": sentence, "kind": "prohibition"}
            draft["violation_signal"] = terms
            preferred = [
                t for code in _PREFERRED.findall(sentence) if (t := _term(code)) not in terms
            ]
            # A replacement is pasted over the term, so one name must swap for one.
            if len(terms) == len(preferred) == 1 and re.fullmatch(r"[\w.@/-]+", preferred[0]):
                draft["replacement"] = preferred[0]
            yield line, draft | ({"affects": affects} if affects else {})


def _sentences(text: str) -> Iterator[tuple[int, str]]:
    """Each list item or paragraph outside code fences, by sentence, with the line it starts on."""
    blocks: list[tuple[int, str]] = []
    in_fence = continues = False
    for number, line in enumerate(text.splitlines(), 1):
        line = line.strip().replace("**", "").replace("’", "'")
        in_fence ^= line.startswith(("```", "~~~"))
        marker = re.match(r"(?:[-*+>|#]+|\d+[.)]) +", line)
        if in_fence or not line or line.startswith(("```", "~~~", "---")):
            continues = False
        elif continues and not marker:
            blocks[-1] = (blocks[-1][0], f"{blocks[-1][1]}\n{line}")
        else:
            blocks.append((number, line[marker.end() if marker else 0 :]))
            continues = not line.startswith("#")
    for first_line, block in blocks:
        for sentence in re.finditer(r"\S.*?(?:[.!](?=\s+[A-Z`])|。|\Z)", block, re.DOTALL):
            if len(sentence[0]) <= _MAX_SENTENCE:
                line_number = first_line + block.count("\n", 0, sentence.start())
                yield line_number, " ".join(sentence[0].split())


def _affects(path: str, text: str) -> list[str]:
    folder, _, name = path.rpartition("/")
    if name in _FOLDER_RULES:
        return [f"{folder}/**"] if folder and not folder.startswith(".") else []
    front_matter = text.split("---")[1] if text.startswith("---") else ""
    globs = _FRONT_MATTER_GLOBS.search(front_matter)
    return re.findall(r"""(?:\{[^}]*\}|[^\s,"'\[\]])+""", globs[1]) if globs else []


def _term(code: str) -> str:
    """`eval()` and `eval(...)` ban `eval`."""
    return re.sub(r"\((?:\.\.\.|…)?\);?$", "", code.strip("` "))
