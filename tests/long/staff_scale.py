"""Times the import of 10,000 people, as XLSX, as CSV and then again, each as a whole process."""

import csv
import os
import resource
import subprocess
import sys
import tempfile
import time
from datetime import date, timedelta
from pathlib import Path

import openpyxl

PEOPLE = 10_000
COMMAND = Path(sys.executable).with_name("palmlock")


def staff():
    yield "Employee ID", "First name", "Last name", "Department", "Start date", "End date", "Email"
    for n in range(PEOPLE):
        start = date(2015, 1, 1) + timedelta(days=n * 7 % 4000)
        end = date(2030, 1, 1) + timedelta(days=n % 700) if n % 5 == 0 else None
        yield (
            f"{n:06}",
            "Résident" if n % 4 else "Resident",
            f"No. {n}",
            f"Team {n % 40}",
            start,
            end,
            f"{n}@example.org",
        )


def timed(data, *words):
    began, before = time.perf_counter(), resource.getrusage(resource.RUSAGE_CHILDREN)
    environment = os.environ | {"PALMLOCK_DATA": str(data), "PYTHONDONTWRITEBYTECODE": ""}
    subprocess.run([COMMAND, *words], env=environment, stdout=subprocess.DEVNULL, check=True)
    wall, cpu = (
        time.perf_counter() - began,
        sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - sum(before[:2]),
    )
    shown = " ".join(getattr(word, "name", word) for word in words)
    print(f"{1000 * wall:6.0f} ms, {1000 * cpu:6.0f} ms of CPU  {shown}")


def main(folder):
    with (folder / "staff.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(staff())
    book = openpyxl.Workbook()
    for row in staff():
        book.active.append(row)
    book.save(folder / "staff.xlsx")
    timed(folder / "other", "users", "import", folder / "staff.xlsx", "--yes")
    for _ in range(2):
        timed(folder / "data", "users", "import", folder / "staff.csv", "--yes")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
