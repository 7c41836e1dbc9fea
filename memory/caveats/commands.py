"""Whether a command is the one that a caveat names. The hook imports this."""

from anchorwatch.memory.caveats.caveat import base_name

MAX_WORDS = 64  # of a command; later ones are file lists
# What follows one of these is itself a program or a script.
_RUNNERS = (
    *("bash", "sh", "zsh", "source", "python", "node", "ruby", "php", "npx", "bunx", "uvx"),
    *("uv run", "poetry run", "pipenv run", "bundle exec", "pnpm exec", "pnpm dlx", "npm exec"),
)
_SAME_FLAG = {"--force": "-f", "--recursive": "-r", "-R": "-r"}


def readings(argv: list[str]) -> list[list[str]]:
    """The command, then what it runs in turn: `uv run python -m pytest` is also `pytest`."""
    found: list[list[str]] = []
    argv = argv[:MAX_WORDS]
    while argv and "--help" not in argv:
        program = plain_program(argv[0])
        found.append([program, *argv[1:]])
        skipped = 1 if program in _RUNNERS else 2 * (" ".join(found[-1][:2]) in _RUNNERS)
        if not skipped:
            break
        argv = argv[skipped:]
        while argv and argv[0].startswith("-"):
            argv = argv[1:]
    return found


def plain_program(word: str) -> str:
    """`/usr/bin/python3.12` as `python`."""
    name = base_name(word)
    bare = name.rstrip("0123456789.")
    return bare if bare in ("python", "pip") else name


def is_named(words: list[str], argv: list[str]) -> bool:
    """The same program and subcommand, the other operands in order, and the flags in any order."""
    if words[0] != argv[0] or not _flags(words) <= _flags(argv):
        return False
    wanted = [word for word in words[1:] if not word.startswith("-")]
    matched = 0
    for previous, word in zip(argv, argv[1:], strict=False):  # noqa: RUF007
        if matched == len(wanted) or word.startswith("-"):
            continue
        if f"/{word.rstrip('/')}".endswith("/" + wanted[matched].removeprefix("./").rstrip("/")):
            matched += 1
        elif not matched and not (previous.startswith("-") and "=" not in previous):
            return False  # `git stash push` is not `git push`, but `git -C app push` is
    return matched == len(wanted)


def _flags(words: list[str]) -> set[str]:
    flags = []
    for word in words[1:]:
        if word.startswith("--"):
            flags.append(word.partition("=")[0])
        elif word.startswith("-"):
            flags += ["-" + letter for letter in word[1:]]
    return {_SAME_FLAG.get(flag, flag) for flag in flags}
