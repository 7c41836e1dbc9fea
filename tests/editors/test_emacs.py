"""A real Emacs, in batch mode, with each of the two shipped set-ups."""

import subprocess

import pytest

from support import missing, program
from support.editors import CONFIG, shop, with_anchorwatch_on_path

pytestmark = pytest.mark.external

NO_PACKAGE = 3
WAIT_FOR_DIAGNOSTICS = """
    (flymake-mode 1)
    (with-timeout (90 (error "Gave up waiting"))
      (while (not (flymake-diagnostics))
        (accept-process-output nil 0.1)
        (flymake-start)))
    (dolist (found (flymake-diagnostics))
      (princ (format "%d %s\\n" (line-number-at-pos (flymake-diagnostic-beg found))
                     (flymake-diagnostic-text found))))
"""


def emacs(repo, client, script):
    load = f"(unless (require '{client} nil t) (kill-emacs {NO_PACKAGE}))"
    forms = f"(progn (package-initialize) {load} (require 'anchorwatch-{client}) {script})"
    done = subprocess.run(
        [program("emacs"), "--batch", "-L", CONFIG / "emacs", "--eval", forms],
        cwd=repo.root,
        env=with_anchorwatch_on_path(),
        capture_output=True,
        text=True,
        timeout=200,
    )
    if done.returncode == NO_PACKAGE:
        missing(f"Emacs's {client}")
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize(
    ("client", "start"),
    [
        ("lsp-mode", "(setq lsp-auto-guess-root t lsp-enable-snippet nil) (lsp)"),
        ("eglot", "(anchorwatch-eglot-add 'python-mode) (apply #'eglot (eglot--guess-contact))"),
    ],
)
def test_emacs_shows_a_finding(repo, client, start):
    script = f'(find-file "shop/cache.py") {start} {WAIT_FOR_DIAGNOSTICS}'
    shown = emacs(shop(repo), client, script)
    assert shown.startswith("2 ")
    assert "Never unpickle" in shown


def test_eglot_shares_a_buffer_through_the_multiplexer(repo):
    script = """(anchorwatch-eglot-add 'c-mode "ccls" "-v") (princ (car eglot-server-programs))"""
    assert emacs(repo, "eglot", script) == "(c-mode rass -- ccls -v -- anchorwatch lsp)"
