"""A result as one HTML page, with no script and nothing to fetch."""

from functools import cache
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from gia_dist.report import catalogue, plots, sweep, tables, wording
from gia_dist.results.base import Result

TEMPLATES = Path(__file__).parent / "templates"

# With the templates' limits on rows and charts, this bounds a page's size.
LONGEST_TEXT = 1000


def html(result: Result) -> str:
    return render("page.html", result)


def notebook_html(result: Result) -> str:
    """The page's content, with styles that touch nothing else in the notebook."""
    return render("content.html", result, in_notebook=True)


def render(template: str, result: Result, **values: Any) -> str:
    return _environment().get_template(template).render(result=result, **values)


def _inert(value: Any) -> Any:
    if isinstance(value, Markup):
        return value
    return wording.shortened(wording.printable(value), LONGEST_TEXT)


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        autoescape=True,
        finalize=_inert,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        optimized=False,  # A template is rendered once: folding its constants costs more.
    )
    style = Markup((TEMPLATES / "style.css").read_text(encoding="utf-8"))
    environment.globals.update(
        style=style, catalogue=catalogue, plots=plots, sweep=sweep, tables=tables, wording=wording
    )
    return environment
