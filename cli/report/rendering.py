"""Turning the contents into one page that needs no other file and no network."""

import base64
import hashlib
import time
from importlib.resources import files

import jinja2
from markupsafe import Markup

from anchorwatch.cli.report.contents import ProjectPage
from anchorwatch.drift.standing.states import STATES
from anchorwatch.mapping.blueprint import columns_of, tone_of
from anchorwatch.source.files import to_utf8
from anchorwatch.source.phrases import plural


def render(pages: list[ProjectPage]) -> bytes:
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(_asset),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(STATES=STATES, columns_of=columns_of, tone_of=tone_of, plural=plural)
    style, script = _asset("report.css"), _asset("report.js")
    page = environment.get_template("page.html").render(
        pages=pages,
        written=time.strftime("%Y-%m-%d %H:%M"),
        style=Markup(style),
        script=Markup(script),
        # Were stored text ever to get past the escaping, it could still neither run nor load.
        policy=f"default-src 'none'; style-src {_source(style)}; script-src {_source(script)}",
    )
    return to_utf8(page)


def _asset(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")


def _source(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
