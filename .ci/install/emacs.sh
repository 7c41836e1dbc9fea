# Emacs with both of its language clients, to run the set-ups in editor-config/emacs.
if ! dpkg -s emacs-nox elpa-lsp-mode elpa-eglot >/dev/null 2>&1; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
        emacs-nox elpa-lsp-mode elpa-eglot
fi
