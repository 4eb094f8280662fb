"""A workbook's one sheet of data as CSV text, which is then read as any CSV file is."""

import csv
import io
import re
import zipfile
from typing import Any

from gia_dist.errors import InputError, missing_extra
from gia_dist.runs.faults import quote

MAX_CELLS = 20_000_000
MAX_UNPACKED_BYTES = 1_000_000_000
SHEET_ROWS = 1_048_576  # Excel drops any rows beyond these.
SUMMARY_ROWS = 50

Sheet = list[list[Any]]


def convert_workbook(source: Any, name: str) -> bytes:
    data = io.BytesIO(source.read())
    _require_workbook(zipfile.ZipFile(data), name)
    sheets = {title: rows for title, rows in _read_sheets(data).items() if rows}
    tables = [title for title, rows in sheets.items() if _holds_data(rows)] or list(sheets)
    if len(tables) > 1:
        raise InputError(
            f"{name} has several sheets that may hold the run, such as {quote(tables[0])} and "
            f"{quote(tables[1])}. Save the one that does in a file of its own."
        )
    rows = sheets[tables[0]] if tables else []
    if len(rows) >= SHEET_ROWS:
        raise InputError(
            f"{name} fills all {SHEET_ROWS:,} rows of its sheet, so the run was probably cut off "
            "there. Export it from its source as CSV or Parquet."
        )
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_spell_cell, row) for row in rows)
    return text.getvalue().encode(errors="backslashreplace")


def _require_workbook(archive: zipfile.ZipFile, name: str) -> None:
    if "xl/workbook.xml" not in archive.namelist():
        raise InputError(
            f"{name} is a zip archive, but no .xlsx workbook. Unpack it, or save as CSV."
        )
    cells = 0
    for path in archive.namelist():
        if path.startswith("xl/worksheets/"):
            with archive.open(path) as sheet:
                corner = re.search(rb'dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"', sheet.read(4096))
            if corner:
                letters = enumerate(reversed(corner[1]))
                cells += int(corner[2]) * sum(
                    (letter - 64) * 26**place for place, letter in letters
                )
    if cells > MAX_CELLS or sum(i.file_size for i in archive.infolist()) > MAX_UNPACKED_BYTES:
        raise InputError(
            f"{name} is over the limit for a workbook: {MAX_CELLS:,} cells, and "
            f"{MAX_UNPACKED_BYTES // 10**9} GB unpacked. Save it as CSV."
        )


def _read_sheets(data: io.BytesIO) -> dict[str, Sheet]:
    try:
        from python_calamine import CalamineWorkbook
    except ImportError:
        raise missing_extra("Reading .xlsx", "xlsx") from None
    data.seek(0)
    try:
        book = CalamineWorkbook.from_filelike(data)
        return {title: book.get_sheet_by_name(title).to_python(False) for title in book.sheet_names}
    except BaseException as error:
        # A panic in Rust is no Exception.
        if type(error).__name__ == "PanicException":
            raise ValueError(error) from None
        raise


def _holds_data(rows: Sheet) -> bool:
    """A cover sheet or a summary has at most one number in a row, and few rows."""
    numbers = [sum(isinstance(cell, int | float) for cell in row) for row in rows[:SUMMARY_ROWS]]
    return len(rows) > SUMMARY_ROWS or max(numbers) > 1


def _spell_cell(cell: Any) -> Any:
    # A sheet stores the id 7 as 7.0, and shows no more than 15 digits of any number.
    return f"{cell:.15g}" if isinstance(cell, float) and abs(cell) < 1e15 else cell
