# Neovim 0.11+ and Helix, which Debian does not have.
test -x .tools/editors/bin/nvim || micromamba create -q -y -p "$PWD/.tools/editors" -c conda-forge 'nvim>=0.11' helix
mkdir -p .tools/bin
ln -sf ../editors/bin/nvim ../editors/bin/hx .tools/bin/
