"""Gradebooks in each platform's layout. A mark stands for the cell that the contest fills."""

import io
import zipfile
from typing import NamedTuple
from xml.sax.saxutils import escape


class Export(NamedTuple):
    text: str
    key: str
    others: list[int]
    """The rows that are no student."""
    blank: str = ""
    encoding: str = "utf-8"
    out_of: float | None = None
    column: str = "Contest"

    def saved(self, marks=None):
        return self.text.format(*(marks or [self.blank] * 2)).encode(self.encoding)


EXPORTS = {
    "canvas": Export(
        "Student,ID,SIS User ID,SIS Login ID,Section,Login lab (7),Contest (8),Current Score\n"
        ",,,,,,Manual Posting,\n"
        "    Points Possible,,,,,5.00,20.00,(read only)\n"
        '"Öne, Student",31,007,one@x.example,A,-1.50,{},\n'
        '"Two, Student",32,008,two@x.example,A,EX,{},\n'
        '"Student, Test",90,,5be1,A,,,\n',
        "ID",
        [2, 3, 6],
        encoding="utf-8-sig",
        out_of=20,
    ),
    "moodle": Export(
        '"First name","Last name","ID number","Email address",Quiz,"Assignment: Contest (Real)"\n'
        "Student,One,007,one@x.example,-,{}\n"
        "Student,Two,,two@x.example,3.00,{}\n",
        "Email address",
        [],
        blank="-",
    ),
    "blackboard": Export(
        '"Last Name"\t"First Name"\t"Username"\t"Student ID"\t"Last Access"\t'
        '"Contest [Total Pts: 50 Score] |88"\r\n'
        '"Öne"\t"Student"\t"s1"\t"007"\t""\t"{}"\r\n'
        '"Two"\t"Student"\t"s2"\t""\t""\t"{}"\r\n'
        '"Teacher_PreviewUser"\t"A"\t"t_previewuser"\t""\t""\t""\r\n',
        "Username",
        [4],
        encoding="utf-16",
        out_of=50,
    ),
    "brightspace": Export(
        "OrgDefinedId,Username,Contest Points Grade <Numeric MaxPoints:10>,"
        "End-of-Line Indicator\r\n"
        "#007,#s1,{},#\r\n"
        "#008,#s2,{},#\r\n",
        "OrgDefinedId",
        [],
        out_of=10,
    ),
    "google": Export(
        "Last Name,First Name,Email Address,Contest\n"
        "Date,,,2-Feb-2027\n"
        "Points,,,40\n"
        "Class average,,,\n"
        "Date,Student,one@x.example,{}\n"
        "Two,Student,two@x.example,{}",
        "Email Address",
        [2, 3, 4],
        out_of=40,
    ),
    "github": Export(
        '"assignment_name","github_username","roster_identifier","points_awarded",'
        '"points_available"\n'
        '"bot","gh-one","s1","{}","30"\n'
        '"bot","gh-two","s2","{}","30"\n',
        "roster_identifier",
        [],
        blank="0",
        out_of=30,
        column="points_awarded",
    ),
}


def workbook(rows):
    """The least that is an .xlsx file."""

    def cell(value):
        if isinstance(value, str):
            return f'<c t="inlineStr"><is><t>{escape(value)}</t></is></c>'
        return f"<c><v>{value}</v></c>"

    kinds = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"

    def link(kind, target):
        one = f'<Relationship Id="r1" Type="{kinds}/{kind}" Target="{target}"/>'
        return f"<Relationships>{one}</Relationships>"

    data = "".join(f"<row>{''.join(map(cell, row))}</row>" for row in rows)
    with zipfile.ZipFile(output := io.BytesIO(), "w") as file:
        file.writestr("_rels/.rels", link("officeDocument", "xl/workbook.xml"))
        file.writestr("xl/_rels/workbook.xml.rels", link("worksheet", "sheet.xml"))
        file.writestr(
            "xl/workbook.xml",
            f'<workbook xmlns:r="{kinds}"><sheets><sheet name="A" r:id="r1"/></sheets></workbook>',
        )
        file.writestr("xl/sheet.xml", f"<worksheet><sheetData>{data}</sheetData></worksheet>")
    return output.getvalue()
