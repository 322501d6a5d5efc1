import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from slrkit import InputError
from slrkit.data import files
from slrkit.data.tables import read_rows, read_table

COLUMNS = ("video", "gloss")


def table(tmp_path, content, **options):
    path = tmp_path / "labels.csv"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return read_table(path, COLUMNS, **options)


def pairs(table):
    return [(row["video"], row["gloss"]) for row in table.rows]


@pytest.mark.parametrize(
    "content",
    [
        "\ufeffvideo;gloss\r\n00335;mañana\r\nb;NA\r\n;\r\n;\r\n",
        "video,gloss\r00335,mañana\rb,NA\x1a",
        "sep=;\nvideo;gloss\n00335;mañana\nb;NA",
        'Our signs, "May",,\n\n,,\n,  GLOSS , Video \n, mañana , "00335"\n\n,NA,b\n',
        "video,gloss\n00335,mañana\nvideo,gloss\nb,NA\n",
        "video\tgloss\n00335\tmañana\nb\tNA\n".encode("utf-16"),
        "video;gloss\n00335;mañana\nb;NA\n".encode("cp1252"),
    ],
)
def test_a_table_as_spreadsheets_save_it_gives_the_clean_cells(tmp_path, content):
    assert pairs(table(tmp_path, content)) == [("00335", "mañana"), ("b", "NA")]


def written(rows, separator, newline):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator=newline).writerows(rows)
    return text.getvalue()


def cells(alphabet):
    return st.text(alphabet, min_size=1, max_size=8).map(str.strip).filter(bool)


@given(
    rows=st.lists(st.tuples(*[cells("ab0 ,;|\"'ñéßőı手话Жא👋")] * 2), min_size=1, max_size=5),
    separator=st.sampled_from(",;\t|"),
    newline=st.sampled_from(["\n", "\r\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_whatever_the_csv_module_writes_comes_back(
    tmp_path_factory, rows, separator, newline, encoding
):
    content = written([COLUMNS, *rows], separator, newline).encode(encoding)
    found = table(tmp_path_factory.getbasetemp(), content)
    assert (pairs(found), found.notes) == (rows, ())


@pytest.mark.parametrize("gloss", ["mañana", "é", "Größe", "déjà vu", "œuf", "não", "år", "¿qué?"])
def test_windows_1252_is_read_and_named(tmp_path, gloss):
    found = table(tmp_path, f"video,gloss\na,{gloss}\n".encode("cp1252"))
    assert pairs(found) == [("a", gloss)]
    assert "Windows-1252" in found.notes[0]


@pytest.mark.parametrize("glosses", [["IX-3→"], ["ñ", "книга"]])
def test_utf_8_is_never_taken_for_windows_1252(tmp_path, glosses):
    rows = [(f"{n}.mp4", gloss) for n, gloss in enumerate(glosses)]
    assert pairs(table(tmp_path, written([COLUMNS, *rows], ",", "\n"))) == rows


def test_another_encoding_can_be_named(tmp_path):
    content = "video,gloss\na,книга\n".encode("cp1251")
    assert pairs(table(tmp_path, content, encoding="cp1251")) == [("a", "книга")]
    for encoding in ("utf-8", "klingon"):
        with pytest.raises(InputError, match=f"can't be read as {encoding}"):
            table(tmp_path, content, encoding=encoding)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("a.mp4,book\n", "no column is named 'video' or 'gloss'.*a.mp4, book"),
        ("title\nvideo;glose\n", "no column is named 'gloss'.*video, glose"),
        ("video,gloss,Gloss\n", "columns 2 .* and 3 .* could both be 'gloss'"),
        ("video,gloss\n\na,yes, please\n", "row 3: 3 cells under 2 headings"),
        ("video,gloss,Singer\n", "'Singer' meant as 'signer'"),
        ('video,gloss\na,"b' + "c\n" * 70_000, "row 2.*quote"),
        (b"PK\x03\x04", "workbook"),
    ],
    ids=range(8),
)
def test_a_faulty_table_is_refused_with_the_cause(tmp_path, content, cause):
    with pytest.raises(InputError, match=f"labels.csv.*{cause}"):
        table(tmp_path, content, optional=["signer"])


def test_numbers_take_a_point_or_a_comma_and_faults_name_the_row(tmp_path):
    rows = table(tmp_path, "title\nvideo;gloss\n1,5;-2.5e-1\n\n1.200,5;inf\n").rows
    assert (rows[0].number("video"), rows[0].number("gloss")) == (1.5, -0.25)
    for column in COLUMNS:
        with pytest.raises(InputError, match=f"row 5, column '{column}': expected a number"):
            rows[1].number(column)


def test_a_table_without_a_header_is_read_by_position(tmp_path):
    (path := tmp_path / "a.csv").write_text("Labels;\na;1,5\nb;2\n")
    assert [(row.line, row[0], row.number(1)) for row in read_rows(path, 2).rows] == [
        (2, "a", 1.5),
        (3, "b", 2),
    ]


def test_an_oversized_table_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_ANNOTATION_BYTES", 8)
    with pytest.raises(InputError, match="past the limit"):
        table(tmp_path, "video,gloss\n")


@given(content=st.binary(max_size=60) | st.text('video,gloss"\n;\0', max_size=60))
def test_any_bytes_give_a_table_or_an_input_error(tmp_path_factory, content):
    try:
        found = table(tmp_path_factory.getbasetemp(), content)
    except InputError as error:
        assert "labels.csv" in str(error)
    else:
        assert len(found.header) >= 2
