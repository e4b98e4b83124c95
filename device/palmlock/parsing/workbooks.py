"""The sheets of an XLSX workbook, as rows of text."""

import io
import re
import warnings
import zipfile
from contextlib import closing
from datetime import datetime, time, timedelta
from typing import Any

import openpyxl

from palmlock.errors import UserError
from palmlock.text import name_key, some

MAX_UNPACKED = 100 * 2**20
MAX_CELLS = 1_000_000
# openpyxl makes an object of each XML element before any row can be counted, and styles cost it the most.
MAX_ELEMENTS, MAX_STYLE_ELEMENTS = 3_200_000, 300_000
_EMPTY_ROWS = 2000  # A sheet may be formatted down to its millionth row, so this many in a row end it.


def read_sheets(
    data: bytes, only: str | None, max_rows: int, max_columns: int
) -> dict[str, dict[int, list[str]]]:
    """The visible sheets, or the `only` one. A formula gives the value that it had when it was saved."""
    try:
        _check_size(data)
        with (
            warnings.catch_warnings(action="ignore"),  # of styles and extensions that it passes over
            closing(openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)) as book,
        ):
            sheets = [
                sheet
                for sheet in book.worksheets
                if (name_key(sheet.title) == name_key(only) if only else sheet.sheet_state == "visible")
            ]
            if not sheets:
                raise UserError(f'there is no sheet "{only}"; there is {some(book.sheetnames)}')
            return {sheet.title: _rows(sheet, max_rows, max_columns) for sheet in sheets}
    except UserError:
        raise
    except Exception:  # openpyxl has no error of its own: each part of a bad file raises another kind.
        raise UserError("the file is damaged, or is not an XLSX workbook: save it as XLSX or CSV") from None


def _check_size(data: bytes) -> None:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED:
            raise UserError(f"the workbook unpacks to more than {MAX_UNPACKED // 2**20} MiB")
        counts = {name: _elements(archive.read(name)) for name in set(archive.namelist())}
    if sum(counts.values()) > MAX_ELEMENTS or counts.get("xl/styles.xml", 0) > MAX_STYLE_ELEMENTS:
        raise UserError("the workbook has too many cells or styles: save the list's sheet as CSV")


def _elements(xml: bytes) -> int:
    return xml.count(b"<") - xml.count(b"</")


def _rows(sheet: Any, max_rows: int, max_columns: int) -> dict[int, list[str]]:
    sheet.reset_dimensions()  # Some exporters state a size of one cell.
    rows, last, count = {}, 0, 0
    for number, cells in enumerate(sheet.iter_rows(), 1):
        if any(texts := [_text(cell) for cell in cells[:max_columns]]):
            rows[number], last, count = texts, number, count + len(texts)
        elif number - last > _EMPTY_ROWS:
            break
        if len(rows) > max_rows or count > MAX_CELLS:
            raise UserError(f'sheet "{sheet.title}" has more than {max_rows:,} rows or {MAX_CELLS:,} cells')
    return rows


def _text(cell: Any) -> str:
    value = cell.value
    if value is None or isinstance(value, str):
        return (value or "").strip()
    if isinstance(value, datetime):
        minute = value + timedelta(seconds=1)  # A time is stored as a fraction, which can fall just short.
        return minute.date().isoformat() if value.time() == time() else f"{minute:%Y-%m-%d %H:%M}"
    if isinstance(value, int | float) and not isinstance(value, bool) and value == int(value):
        zeros = cell.number_format if re.fullmatch("0+", cell.number_format or "") else ""
        return str(int(value)).zfill(len(zeros))
    return str(value)
