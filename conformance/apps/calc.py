"""LibreOffice Calc computes columns of formulas, with OpenCL and without."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from xml.sax.saxutils import quoteattr

import numpy as np

from apps import Case, Failure, Session
from apps.session import output_of, shell_function

ROWS, WINDOW = 2000, 20
RELATIVE_ERROR = 1e-9
# {a} and {b} are a row's two numbers, and {As} and {Bs} are ranges that start at them.
SHEETS = {
    "arithmetic": [
        "{a}*{b}+{a}/{b}-1",
        "SIN({a})*COS({b})+ATAN({a})",
        "EXP({b})+LN({a})+SQRT({a})",
        "POWER({a};{b})",
        "ABS({a})+TANH({b})",
        "MOD({a};{b})+ROUND({a};2)",
    ],
    "statistics": [
        "SUM({As})",
        "AVERAGE({As})+MIN({As})+MAX({Bs})",
        "SUMPRODUCT({As};{Bs})",
        "VAR({As})",
        "SLOPE({As};{Bs})",
        "LEGACY.NORMSDIST({b})",
    ],
    # Calc's kernels for these are wrong unless each argument is a plain cell.
    "finance": ["PMT({b};{b};{a})", "PV({b};{b};{a})", "FV({b};{b};{a})"],
}
# The ninth option has numbers written in full, and not as they are shown.
CONVERT = [
    "soffice",
    "--headless",
    "--convert-to",
    "csv:Text - txt - csv (StarCalc):44,34,76,1,,0,false,true,false",
]
SETTINGS = """<oor:items xmlns:oor="http://openoffice.org/2001/registry">
<item oor:path="/org.openoffice.Office.Common/Misc">
<prop oor:name="UseOpenCL" oor:op="fuse"><value>true</value></prop>
<prop oor:name="OpenCLAllowList" oor:op="fuse"><value><it>////</it></value></prop>
</item><item oor:path="/org.openoffice.Office.Calc/Formula/Calculation">
<prop oor:name="OpenCLSubsetOnly" oor:op="fuse"><value>false</value></prop>
</item></oor:items>"""


def install(work: Path) -> str:
    shell_function(
        "need_program", "localc", "libreoffice-calc", "libreoffice-calc", "libreoffice-still"
    )
    return output_of("soffice", "--version").split()[1]


def cases(work: Path) -> Iterator[Case]:
    for name, formulas in SHEETS.items():
        yield Case(name, partial(check, formulas))


def check(formulas: list[str], session: Session) -> None:
    sheet = session.shared / "sheet.fods"
    expected, got = session.shared / "sheet.csv", session.home / "sheet.csv"
    if not expected.exists():
        sheet.write_text(spreadsheet(formulas))
        session.run_without_driver([*CONVERT, sheet])
    profile = session.home / ".config/libreoffice/4/user"
    if not profile.exists():
        profile.mkdir(parents=True)
        (profile / "registrymodifications.xcu").write_text(SETTINGS)
    got.unlink(missing_ok=True)
    # To see whether a new driver crashes, it asks for 1,000 work-items in groups of 64.
    forced = {"SC_FORCE_CALCULATION": "opencl"}
    session.run([*CONVERT, sheet], forced, invalid=1, least=len(formulas))

    ours, theirs = (np.genfromtxt(path, delimiter=",", max_rows=ROWS) for path in (got, expected))
    for formula, one, other in zip(formulas, ours.T[2:], theirs.T[2:], strict=True):
        if not other.any() or not np.allclose(one, other, RELATIVE_ERROR, RELATIVE_ERROR):
            row = np.abs(one - other).argmax()
            raise Failure(f"{formula} in row {row + 1} is {one[row]}, and not {other[row]}")


def spreadsheet(formulas: list[str]) -> str:
    """A flat OpenDocument file with no stored results, so that loading it computes them."""
    numbers = np.random.default_rng(1).uniform([1, 0.1], [100, 2], (ROWS + WINDOW, 2))
    rows = []
    for row, pair in enumerate(numbers, 1):
        names = {"a": f"[.A{row}]", "b": f"[.B{row}]"}
        names |= {f"{column}s": f"[.{column}{row}:.{column}{row + WINDOW}]" for column in "AB"}
        cells = [f'office:value-type="float" office:value="{number}"' for number in pair]
        if row <= ROWS:
            cells += [f"table:formula={quoteattr('of:=' + f.format(**names))}" for f in formulas]
        line = "".join(f"<table:table-cell {cell}/>" for cell in cells)
        rows.append(f"<table:table-row>{line}</table:table-row>")
    space = "urn:oasis:names:tc:opendocument:xmlns"
    return f"""<?xml version="1.0" encoding="UTF-8"?>
<office:document xmlns:office="{space}:office:1.0" xmlns:table="{space}:table:1.0"
 xmlns:of="{space}:of:1.2" office:version="1.2"
 office:mimetype="application/vnd.oasis.opendocument.spreadsheet">
<office:body><office:spreadsheet><table:table table:name="Sheet">{"".join(rows)}</table:table>
</office:spreadsheet></office:body></office:document>"""
