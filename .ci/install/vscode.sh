# A real VS Code (code-server) for the extension's tests, and tmux, which gives Helix a terminal.
test -x .tools/vscode/bin/code-server || micromamba create -q -y -p "$PWD/.tools/vscode" -c conda-forge code-server=4.114.0
mkdir -p .tools/bin
# conda-forge's launcher takes any node on PATH, and splits arguments that have spaces.
rm -f .tools/bin/code-server
cat > .tools/bin/code-server <<'LAUNCHER'
#!/bin/sh
prefix="$(dirname "$0")/../vscode"
exec "$prefix/bin/node" "$prefix/share/code-server/out/node/entry.js" "$@"
LAUNCHER
chmod +x .tools/bin/code-server

# Without the font, the state in a hover is an empty box in the screenshots.
if ! dpkg -s tmux fonts-noto-color-emoji >/dev/null 2>&1; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
        tmux fonts-noto-color-emoji
fi
