import pytest

from attrstudio.base.errors import AttrstudioError
from attrstudio.base.tables import read_table


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ('a,1\n"b,2\nc,3\n', "line 3: a quote"),
        ('a,1\nb,"2', "line 3: a quote"),
        ('a,"1\nb,"2"\n', "line 2: a quote"),
        ('a,"1\nb,2"\n', "line 2: a quote"),
        pytest.param('a,"1\n' + "b,2\n" * 40_000, "line 2: a quote", id="long"),
        ("a,1\nb,red, dark\n", "line 3: the row has more cells"),
    ],
)
def test_a_row_that_would_be_misread_names_its_line(tmp_path, rows, message):
    (tmp_path / "t.csv").write_text("path,label\n" + rows)
    with pytest.raises(AttrstudioError, match=message):
        read_table(tmp_path / "t.csv", ["path"])


def test_quotes_and_line_breaks_in_cells_are_read(tmp_path):
    (tmp_path / "t.csv").write_text('File;note\n12" disc;"two\nlines"\nfile;note\n"b" ;\n')
    assert read_table(tmp_path / "t.csv", [("path", "file")]) == [
        (2, {"file": '12" disc', "note": "two\nlines"}),
        (5, {"file": "b", "note": ""}),
    ]


def test_a_column_that_is_there_twice_is_refused(tmp_path):
    (tmp_path / "t.csv").write_text("path,label,Label\na,1,2\n")
    with pytest.raises(AttrstudioError, match="two columns named label"):
        read_table(tmp_path / "t.csv", ["path", "label"])
