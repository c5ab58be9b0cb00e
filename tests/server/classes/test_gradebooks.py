"""Class lists as platforms export them and people save them, and filling a column of one."""

import pytest

from tests.server.classes.exports import EXPORTS, workbook
from thera_cli.commands.hosting.gradebook_input import read_gradebook
from thera_cli.errors import CommandError
from thera_server.errors import BadRequest

CLASS = [{"Name": "Núñez, A", "Email": "a@x.example"}, {"Name": "B", "Email": "b@x.example"}]
PLAIN = 'Name,Email\n"Núñez, A",a@x.example\nB,b@x.example\n'


@pytest.fixture
def read(tmp_path):
    def read(content, encoding=""):
        path = tmp_path / "list.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_gradebook(path, encoding)

    return read


def students(book):
    return list(book.students.values())


@pytest.mark.parametrize(
    "content",
    [
        PLAIN,
        PLAIN.replace("\n", "\r").encode("utf-8-sig"),
        "Name;Email\r\nNúñez, A;a@x.example\r\nB;b@x.example\r\n".encode("cp1252"),
        "Name\tEmail\nNúñez, A\ta@x.example\nB\tb@x.example".encode("utf-16"),
        "sep=;\nName;Email;;\n Núñez, A ;a@x.example;;\n;;;\nB;b@x.example;;\n",
        f"Student names,\nAutumn term\n,\n{PLAIN}\n\nTotal: 2\n",
        workbook([["Autumn term"], list(CLASS[0]), *(row.values() for row in CLASS)]),
    ],
    ids=range(7),
)
def test_a_class_list_reads_the_same_however_it_is_saved(read, content):
    assert students(read(content)) == CLASS


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp1251", ["Ученик Один", "Ученик Два"]),
        ("cp1250", ["Uczeń Piąty", "Uczeń Dziewiąty"]),
        ("cp1253", ["Μαθητής Ένα", "Μαθητής Δύο"]),
        ("cp932", ["生徒 いち", "生徒 さん"]),
    ],
)
def test_names_in_a_windows_code_page_read_right(read, encoding, names):
    text = "Name;Email\r\n" + "".join(f"{name};s{n}@x.example\r\n" for n, name in enumerate(names))
    assert [row["Name"] for row in students(read(text.encode(encoding)))] == names


def test_an_encoding_can_be_named(read):
    assert students(read(PLAIN.encode("mac-roman"), "mac-roman")) == CLASS
    for wrong, cause in [("utf-8", "not text in utf-8"), ("hex", "no encoding called hex")]:
        with pytest.raises(CommandError, match=cause):
            read(PLAIN.encode("cp1252"), wrong)


def test_a_class_list_may_have_one_column_or_unnamed_ones(read):
    assert students(read("Class 4b\nFull name\nA One\n")) == [{"Full name": "A One"}]
    assert students(read("Name,Name,\nA,One,x\n")) == [
        {"Name": "A", "Name 2": "One", "Column 3": "x"}
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("A,a@x.example\nB,b@x.example\n", "no row of headings"),
        ("A One\nB Two\n", "no row of headings"),
        ("", "no row of headings"),
        ("Name,Email\n", "has 0"),
        (b"PK\x03\x04", "save it as CSV"),
        (b"x" * (9 << 20), "larger than"),
        ("Name,Section\nSame Name,A\nSame Name,A\n", "rows 2 and 3 have the same Name.* --key"),
        ("Name,Email\nA,a@x.example\nB,\n", "row 3 has no Email.* --key"),
        ("Seat,Desk\n1,2\n", "no heading is known.* --key"),
    ],
    ids=range(9),
)
def test_a_file_that_is_no_class_list_is_refused(read, content, cause):
    with pytest.raises((CommandError, BadRequest), match=cause):
        read(content).key()


@pytest.mark.parametrize("export", EXPORTS.values(), ids=EXPORTS)
def test_an_export_gives_its_students_and_is_filled_with_no_other_change(read, export):
    book = read(export.saved())
    assert (book.key(), len(book.students), list(book.others)) == ([export.key], 2, export.others)
    heading = book.column_for_marks(export.column, book.key())
    assert book.full_marks(heading) == export.out_of
    filled = book.filled(heading, {min(book.students): 20 / 3}, book.key())
    assert filled == export.saved(["6.67", export.blank])


def test_an_export_may_have_its_columns_moved_and_its_headings_in_capitals(read):
    book = read('QUIZ,ID,STUDENT,SECTION\n5,,Points Possible,\n,31,One,A\n,90,"Student, Test",A\n')
    assert (list(book.students), book.full_marks("QUIZ")) == ([3], 5)


@pytest.mark.parametrize("points", ["1,000", "1.000", "1,000.00"])
def test_points_with_a_thousands_sign_are_asked_for(read, points):
    with pytest.raises(BadRequest, match="give --out-of"):
        read(f'Student,ID,Quiz\nPoints Possible,,"{points}"\nOne,31,\n').full_marks("Quiz")


def test_no_id_is_overwritten_with_a_mark(read):
    with pytest.raises(BadRequest, match="says who a student is"):
        read("Student,ID,SIS User ID\nOne,31,77\n").column_for_marks("SIS User", ["ID"])


def test_a_roster_of_github_classroom_needs_no_linked_accounts(read):
    book = read('"identifier","github_username","github_id","name"\n"s1","","",""\n"s2","","",""\n')
    assert (book.key(), len(book.students)) == (["identifier"], 2)


@pytest.mark.parametrize(
    ("column", "cause"),
    [("id", "who a student is"), ("Current", "Canvas works"), ("SIS", "several"), ("?", "no col")],
)
def test_only_a_column_for_marks_is_filled(read, column, cause):
    with pytest.raises(BadRequest, match=cause):
        read(EXPORTS["canvas"].saved()).column_for_marks(column, ["ID"])


def test_a_filled_file_has_its_own_decimal_sign_and_no_formula_for_a_name(read):
    book = read('Name;ID;Note;Mark\n=evil();1;"- two\nlines"\n')
    filled = book.filled("Mark", {2: 0.5}, ["ID"])
    assert filled == b'Name;ID;Note;Mark\n\'=evil();1;"- two\nlines";0,5\n'


def test_a_workbook_is_filled_as_csv(read):
    book = read(workbook([["ID", "Note", "Quiz", "Mark"], [20270001, "=1+1", -2.5, "-"]]))
    assert book.filled("Mark", {2: 100}, ["ID"]) == b"ID,Note,Quiz,Mark\n20270001,'=1+1,-2.5,100\n"
