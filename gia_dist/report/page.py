"""A result as one HTML page, with no script and nothing to fetch."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from gia_dist.report.catalogue import outline_catalogue
from gia_dist.report.judged import outline_judged
from gia_dist.report.models import outline_outliers
from gia_dist.report.outline import Outline, fits_a_phone, list_columns
from gia_dist.report.sweep import outline_sweep
from gia_dist.report.wording import printable, sentence, shorten
from gia_dist.results.base import Result

TEMPLATES = Path(__file__).parent / "templates"
# With the limits on rows and charts, this bounds a page's size.
LONGEST_TEXT = 1000

_OUTLINES: dict[str, Callable[[Any], Outline]] = {
    "verify": outline_judged,
    "summary": outline_judged,
    "outliers": outline_outliers,
    "sweep": outline_sweep,
    "catalogue": outline_catalogue,
}


def html(result: Result, game: str | None = None, index: str = "") -> str:
    """A game of a catalogue has a name, and a link to the catalogue's `index`."""
    return _render_page("page.html", result, game, index=index, in_notebook=False)


def notebook_html(result: Result) -> str:
    """The page's content, with styles that touch nothing else in the notebook."""
    return _render_page("outline.html", result, None, index="", in_notebook=True).strip()


def _render_page(template: str, result: Result, game: str | None, **values: Any) -> str:
    labels = ({"game": game} if game else {}) | (result.settings.get("label") or {})
    return render(template, result, outline=_OUTLINES[result.job](result), labels=labels, **values)


def render(template: str, result: Result, **values: Any) -> str:
    return _environment().get_template(template).render(result=result, **values)


def _inert(value: Any) -> Any:
    if isinstance(value, Markup):
        return value
    return shorten(printable(value), LONGEST_TEXT)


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
    functions = (fits_a_phone, list_columns, sentence, shorten)
    environment.globals.update({function.__name__: function for function in functions}, style=style)
    return environment
