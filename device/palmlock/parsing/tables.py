"""Tables as editors, spreadsheets and HR systems save them: CSV with any usual separator, or XLSX."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from palmlock.errors import UserError
from palmlock.text import some

MAX_BYTES = 16 * 2**20
MAX_ROWS = 20_000
MAX_LINES = 2**20  # empty ones included: a spreadsheet may save all the rows that it has
MAX_LINE = 100_000  # characters
MAX_COLUMNS = 256  # in which a heading is looked for
ROWS_ABOVE_HEADING = 30

Rows = dict[int, list[str]]  # the cells of each row that has any, under the number that its editor shows
HeadingScore = Callable[[Sequence[str]], int]  # how much a row looks like the heading; 0 if it is not one


@dataclass
class Table:
    rows: Rows  # those below the heading
    heading: list[str] | None = None


def read_table(
    data: bytes, score: HeadingScore, *, encoding: str | None = None, sheet: str | None = None
) -> Table:
    """Of a workbook, the one visible sheet that has a heading, unless `sheet` names one."""
    if len(data) > MAX_BYTES:
        raise UserError(f"the file is larger than {MAX_BYTES // 2**20} MiB")
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise UserError("this is an old .xls workbook, or has a password: save it as plain XLSX or CSV")
    if not data.startswith(b"PK\x03\x04"):
        return text_table(_decoded(data, encoding), score)
    from palmlock.parsing.workbooks import read_sheets

    sheets = read_sheets(data, sheet, MAX_ROWS, MAX_COLUMNS)
    tables = {name: _headed(rows, score) for name, rows in sheets.items() if rows}
    headed = {name: table for name, table in tables.items() if table.heading and table.rows}
    if len(headed) > 1:
        raise UserError(f"several sheets hold names ({some(list(headed))}): say which sheet to read")
    return next(iter((headed or tables).values()), Table({}))


def text_table(text: str, score: HeadingScore) -> Table:
    """A heading of several columns settles the separator. Without one, each line is taken by itself."""
    lines = _lines(text)
    declared = re.fullmatch(r'"?sep=(.)"?[,;\t]*', lines[0].strip(" \n")) if lines else None
    lines = ["\n" if line.startswith("```") else line for line in lines]  # as pasted from a chat or a README
    if declared:
        lines[0] = "\n"
    headings = (
        (score(cells[:MAX_COLUMNS]), len(cells), -place, separator)
        for place, line in enumerate(lines[:ROWS_ABOVE_HEADING])
        for separator in (declared[1] if declared else ",;\t|")
        if sum(map(bool, cells := _split(line, separator))) > 1
    )
    best, _, place, separator = max(headings, default=(0, 0, 0, ""))
    rows: Rows = {}
    number = -place if best else 0
    try:
        for cells in (
            csv.reader(lines[number:], delimiter=separator, skipinitialspace=True, strict=True)
            if best
            else (_lone_line(line, declared and declared[1]) for line in _whole_rows(lines))
        ):
            number += 1
            if any(cells) and any(cells := [cell.strip() for cell in cells]):
                rows[number] = cells
            if len(rows) > MAX_ROWS + ROWS_ABOVE_HEADING:
                raise UserError(f"the file has more than {MAX_ROWS:,} rows")
    except csv.Error:
        raise UserError(f"row {number + 1} has a quotation mark that is unmatched or out of place") from None
    return _headed(rows, score)


def _lines(text: str) -> list[str]:
    lines = list(islice(io.StringIO(text, newline=None), MAX_LINES + 1))
    if len(lines) > MAX_LINES:
        raise UserError(f"the file has more than {MAX_LINES:,} lines")
    if len(longest := max(lines, key=len, default="")) > MAX_LINE:
        raise UserError(f"line {lines.index(longest) + 1} has more than {MAX_LINE:,} characters")
    return lines


def _decoded(data: bytes, encoding: str | None) -> str:
    try:
        return data.decode(encoding or "utf-8").removeprefix("\ufeff")
    except LookupError:
        raise UserError(
            f'"{str(encoding)[:50]}" is not an encoding: write it like cp1252 or utf-16'
        ) from None
    except UnicodeError:
        raise UserError(
            f'the file is not {encoding or "UTF-8"} text: save it again as XLSX or as "CSV UTF-8"'
        ) from None


def _headed(rows: Rows, score: HeadingScore) -> Table:
    scores = {number: score(rows[number][:MAX_COLUMNS]) for number in list(rows)[:ROWS_ABOVE_HEADING]}
    if not any(scores.values()):
        return Table(rows)
    top = max(scores, key=scores.__getitem__)
    # A printed report repeats its heading on every page.
    return Table(
        {number: row for number, row in rows.items() if number > top and row != rows[top]}, rows[top]
    )


def _whole_rows(lines: list[str]) -> Iterator[str]:
    """A cell that opens with a quotation mark may go on in the next line."""
    rest = iter(lines)
    for line in rest:
        if line.count('"') % 2 and re.search(r'(?:^|[,;\t]) *"', line):
            line += next(rest, "")
            if line.count('"') % 2:
                raise csv.Error
        yield line.rstrip("\n").replace("\n", " ")


def _lone_line(line: str, separator: str | None) -> list[str]:
    """Unless it is the declared separator, a comma before a space is part of a name: "Surname, Given"."""
    if not line.strip(" ,"):
        return []
    unquoted = re.sub(r'"[^"]*"', "q", line)
    marks = [mark for mark in "\t;" if mark in unquoted] + [","] * bool(re.search(r",(?! +[^ ,])", unquoted))
    separator = separator or next(iter(marks), "\t")
    if separator == "," and not re.search(r'"|,[^ ,]', line):
        return [line.strip(" ,")]
    return _split(line, separator)


def _split(line: str, separator: str) -> list[str]:
    try:
        return [
            cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
        ]
    except csv.Error:
        return [line]
