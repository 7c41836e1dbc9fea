"""What we know about programs. Anything not listed is taken to act on its arguments."""

SHELLS = frozenset(("sh", "bash", "zsh", "dash", "ksh", "fish"))

# Programs that run another: the options that take a value, and the operands before the command.
WRAPPERS = {
    "sudo": ("-u -g -h -p -C -D -R -T -U --user --group", 0),
    "doas": ("-u -C", 0),
    "env": ("-u -C --unset --chdir", 0),
    "xargs": ("-I -n -P -L -d -a -E -s", 0),
    "time": ("-f -o", 0),
    "timeout": ("-s -k --signal --kill-after", 1),
    "nice": ("-n", 0),
    "ionice": ("-c -n", 0),
    "stdbuf": ("-i -o -e", 0),
    "watch": ("-n", 0),
    "flock": ("-w -E", 1),
    "nohup": ("", 0),
    "setsid": ("", 0),
    "exec": ("-a", 0),
    "command": ("", 0),
    "builtin": ("", 0),
    "busybox": ("", 0),
    "npx": ("-p --package", 0),
    "uv run": ("-p --python --with --project --directory --extra --group --package", 0),
    "poetry run": ("", 0),
    "pipenv run": ("", 0),
    "bundle exec": ("", 0),
    "pnpm exec": ("", 0),
    "docker exec": ("-u -w -e --user --workdir --env", 1),
    "ssh": ("-p -i -l -o -F -J -L -R -D", 1),
}
INSTALLING_WRAPPERS = ("uv", "npx")  # their own options name packages

# Programs that take code with an option or on their input, and a file name in that language.
INTERPRETERS = {
    "python": ("-c", "script.py"),
    "node": ("-e --eval -p --print", "script.js"),
    "ruby": ("-e", "script.rb"),
    "psql": ("-c --command", "script.sql"),
    "mysql": ("-e --execute", "script.sql"),
    "sqlite": ("-cmd", "script.sql"),
}

# Programs that change no file of a project by themselves.
READERS = frozenset(
    "grep egrep fgrep rg ag ack echo printf cat bat ls tree head tail less more wc man info tldr"
    " help which whereis command type file stat du df cd pushd popd pwd diff cmp jq cut tr uniq nl"
    " basename dirname realpath readlink test true false : ps pgrep printenv date sleep"
    " select-string write-host write-output get-content get-childitem findstr".split()
)
# Programs whose arguments are patterns, messages or file names: naming a term there uses nothing.
HARMLESS = READERS | frozenset(
    "find fd sed awk gawk sort yq ast-grep sg tee mkdir rmdir rm mv cp ln touch chmod tar zip unzip"
    " kill pkill killall curl wget open xdg-open code git gh glab hg jj anchorwatch apply_patch"
    " applypatch apt-cache pydoc unset unalias".split()
)
# The exceptions, which bring the named thing into the project.
FETCHING = frozenset(("git clone", "git submodule", "git subtree"))

PACKAGE_MANAGERS = frozenset(
    "pip pipx uv poetry pdm pipenv conda mamba micromamba npm yarn pnpm bun deno cargo go gem"
    " bundle composer dotnet apt apt-get dnf yum apk brew snap choco winget helm docker".split()
)
# Their verbs that remove a package or only ask about it.
REMOVALS = frozenset(
    "uninstall remove rm rmi un unlink purge autoremove erase del delete prune stop".split()
)
QUERIES = frozenset("show list ls info view why explain search outdated tree doc docs logs".split())
VERB_GROUPS = frozenset(("pip", "tool", "global", "mod", "package", "image", "container"))

# Options whose value is a message or a pattern.
TEXT_OPTIONS = frozenset(
    "-m -am -k --message --body --title --notes --description --comment --grep --filter --exclude"
    " --ignore --deselect --testNamePattern -run".split()
)

# Other spellings, by the program and its verb.
SYNONYMS = {
    "git push": {"-f": "--force"},
    "git commit": {"-n": "--no-verify"},
    "git clean": {"--force": "-f"},
    "rm": {"-R": "-r", "--recursive": "-r", "--force": "-f"},
    "npm": {"i": "install", "add": "install", "--global": "-g"},
}

# Programs whose first operand is a verb. A term may name the verb alone: `rebase`, `push --force`.
HAVE_VERBS = PACKAGE_MANAGERS | {"git", "gh", "glab", "hg", "jj", "kubectl", "terraform"}
