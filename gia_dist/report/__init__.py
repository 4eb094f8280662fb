"""Results as people and programs read them: terminal, JSON, HTML, CSV and JUnit."""

from gia_dist.report.files import PAGE, RESULT, json_text, prepare, withdraw, write
from gia_dist.report.folder import Folder
from gia_dist.report.page import html, notebook_html
from gia_dist.report.terminal import terminal_summary
from gia_dist.report.wording import printable

__all__ = [
    "PAGE",
    "RESULT",
    "Folder",
    "html",
    "json_text",
    "notebook_html",
    "prepare",
    "printable",
    "terminal_summary",
    "withdraw",
    "write",
]
