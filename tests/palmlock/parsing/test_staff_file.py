import csv
import io
import random
import zipfile
from datetime import date, datetime, timedelta

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from palmlock.errors import UserError
from palmlock.parsing.dates import parse_date
from palmlock.parsing.names import parse_names
from palmlock.parsing.staff_file import read_staff_file
from palmlock.text import from_spreadsheet, number_key, spreadsheet_text

EXPECTED = [("007", "Résident A", "Sales", "2027-01-04"), ("120", "Resident B", "", "2027-02-15")]


def read(data, **options):
    rows = read_staff_file(data.encode() if isinstance(data, str) else data, **options).rows
    return [(row.number, row.name, row.groups, row.starts) for row in rows]


def workbook(**sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
        sheet["A4"].number_format = "000"
        sheet.sheet_state = "hidden" if title == "hidden" else "visible"
    book.save(file)
    return file.getvalue()


@pytest.mark.parametrize(
    "text",
    [
        "Employee ID,Name,Group,Start date\n007,Résident A,Sales,2027-01-04\n120,Resident B,,2027-02-15",
        "\ufeffsep=;\r\nStaff No.;FULL NAME ;Team;Starts;\r\n"
        "007;Résident A;Sales;4/1/27;\r\n;;;;\r\n120;Resident B;;15/2/27;",
        "Name:\tHR export\nRun on\t2027-01-01\n\nSurname\tFirst Name\tEmp #\tDept\tHire Date\tManager Name\n"
        "A\tRésident\t007\tSales\t1/4/2027 12:00:00 AM\tX\n"
        "B\tResident\t120\t\t2/15/2027 12:00:00 AM\tX\nTotal:\t2",
        "No,Payroll number,Name,First name,Group,Department,Start,Hours,Notes\n"
        '1,="007",Résident A,Résident,Sales,X,'
        '46391,40,"two\nlines, here"\n2,120,Resident B,Resident,,X,46433,37.5,',
        "Personalnummer|Vorname|Name|Abteilung|Eintritt\n007|Résident|A|Sales|2027-01-04 00:00:00\n"
        "Personalnummer|Vorname|Name|Abteilung|Eintritt\n120|Resident|B||2027-02-15T00:00:00Z\nPage 2 of 2",
    ],
)
def test_a_list_as_it_is_really_saved(text):
    assert read(text) == EXPECTED


def test_a_workbook_with_a_title_real_dates_and_formatted_numbers():
    rows = [
        ["Staff, January"],
        [],
        ["Employee number", "First name", "Last name", "Department", "Start date"],
        [7, "Résident", "A", "Sales", date(2027, 1, 4)],
        [120.0, "Resident", "B", None, datetime(2027, 2, 15)],
    ]
    assert read(workbook(notes=[["Read me"]], staff=rows, hidden=rows)) == EXPECTED
    with pytest.raises(UserError, match=r"several sheets hold names \(staff, leavers\)"):
        read(workbook(staff=rows, leavers=rows[:4]))
    assert read(workbook(staff=rows, leavers=rows[:4]), sheet="Leavers") == EXPECTED[:1]
    assert parse_names(workbook(names=[["Name"], ["Resident A"]])) == ["Resident A"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Name,Start\nA,01/02/2027", r'row 2: Start: "01/02/2027" could have the day or the month first'),
        ("Name,Start,End\nA,13/02/2027,\nB,,02/13/2027", "two orders: row 2 .* and row 3"),
        ("Name,Team\nA, Resident,Sales", "row 2: it has more cells"),
        ('Name,Team\nA,Sales\n"B,Sales\nC,Sales', "row 3 has a quotation mark"),
        ("Name,Team\nA,#N/A", "row 2: Team: the spreadsheet has left #N/A"),
        ("Staff no,Name\n1,A\n2,", "row 3: it has no name"),
        ("Name,Full name\nA,B", "could both be meant"),
        ("Who,Team\nA,Sales", "no column of names"),
        ("Name\n", "lists nobody"),
        ("Name\nRésident A".encode("cp1252"), "not UTF-8"),
        (b"PK\x03\x04 and no more", "not an XLSX workbook"),
        (b"\xd0\xcf\x11\xe0", r"\.xls"),
        ("Name,Team\n" + "A,B\n" * 21_000, "more than 20,000 rows"),
        ("Name\nA" + "\n" * (2**20 + 1), "more than 1,048,576 lines"),
        ("Name,Team\n" + "A," * 60_000, "line 2 has more than 100,000 characters"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_doubtful_list_is_refused_by_its_row(text, cause):
    with pytest.raises(UserError, match=cause):
        read(text)


@pytest.mark.parametrize(
    ("part", "piece", "count", "cause"),
    [
        ("xl/sharedStrings.xml", b"x", 101 * 2**20, "unpacks to more"),
        ("xl/worksheets/sheet1.xml", b"<c/>", 3_200_001, "too many cells or styles"),
        ("xl/styles.xml", b"<xf/>", 300_001, "too many cells or styles"),
    ],
)
def test_a_workbook_that_unpacks_to_too_much_is_not_opened(part, piece, count, cause):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(part, piece * count)
    with pytest.raises(UserError, match=cause):
        read(file.getvalue())


def test_options_settle_what_the_file_does_not():
    data = "Who,Team,Since\nRésident A,Sales,01/02/2027".encode("cp1252")
    columns = {"name": "who", "starts": "Since", "groups": ""}
    assert read(data, columns=columns, dates="month-first", encoding="cp1252") == [
        ("", "Résident A", "", "2027-01-02")
    ]


def test_placeholders_for_no_date_and_the_earlier_of_two_ends():
    text = "Name,Hire date,Contract end,Termination date\nA,3/25/98,12/31/9999,n/a\nB,-,12/31/2027,3/1/2027"
    rows = read_staff_file(text.encode()).rows
    assert [(row.starts, row.expires) for row in rows] == [("none", "none"), ("", "2027-03-01")]


@pytest.mark.parametrize(
    "form", ["%d/%m/%Y", "%m/%d/%y", "%d-%b-%y", "%d.%m.%y", "%B %d, %Y", "%Y%m%d", "%m-%d-%Y"]
)
def test_no_date_is_misread(form):
    draw, read_whole = random.Random(form), 0
    for _ in range(40):
        days = [date(2026, 1, 1) + timedelta(days=draw.randrange(1500)) for _ in range(2)]
        text = io.StringIO()
        csv.writer(text).writerows([("Name", "Start"), *(("A", day.strftime(form)) for day in days)])
        try:
            rows = read(text.getvalue())
        except UserError:
            assert max(day.day for day in days) <= 12
        else:
            assert [parse_date(row[3], None) for row in rows] == days
            read_whole += 1
    assert read_whole > 25


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.text("aA1/,;\"\n\t ='+-"))
def test_any_text_is_read_or_refused_and_any_cell_survives_a_spreadsheet(text):
    try:
        read("Name,Start\n" + text)
        parse_names(text)
    except UserError:
        pass
    if text.isprintable() and "'" not in text:
        assert from_spreadsheet(spreadsheet_text(text)) == text


def test_employee_numbers_as_spreadsheets_rewrite_them():
    assert set(map(number_key, ["001234", "1234", "1,234", "1 234", "1234.0"])) == {"1234"}
    assert len(set(map(number_key, ["E01", "E1", "12.5", "125", "1-2", "12"]))) == 6


def test_a_names_file_with_a_fence_or_a_broken_line():
    assert parse_names('```\n"Resident\nA"\nResident B\n```\n') == ["Resident A", "Resident B"]
    with pytest.raises(UserError, match="row 1 has a quotation mark"):
        parse_names('"Resident A\nResident B\nResident C\n')
