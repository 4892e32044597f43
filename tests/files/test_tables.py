"""CSV and text as spreadsheets, instruments and scripts write them."""

import io
import zipfile

import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from oamrf_core import InputError, load_problem
from oamrf_core.files.formats.variables import read_variables
from oamrf_core.files.layout.load_options import Ambiguous

PAIRS = [[1.5, -2.25], [1234.5, 0.004]]
COLUMN = [[1.5], [-2.25], [1234.5]]


def table(text):
    return read_variables(text if isinstance(text, bytes) else text.encode()).arrays["table"].tolist()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1.5,-2.25\n1234.5,4e-3", PAIRS),
        ("1.5, -2.25,\r\n1234.5, 0.004,\r\n,,\r\n", PAIRS),
        ("\ufeffsep=;\nRun 7 of 2026;\n\nleft;right\n1,5;-2,25\n\n1.234,5;4,0E-03\n", PAIRS),
        ("Messung für µW\n1,5\t-2,25\n1234,5\t0,004\n".encode("cp1252"), PAIRS),
        ("% saved by a script\n   1.5e+00  -2.25e+00\n   1.2345e+03   4.0e-03\n", PAIRS),
        ("1,5 -2,25\r1234,5 0,004\r", PAIRS),
        ('"1.5","−2.25"\n"1,234.5","0.004"\n', PAIRS),
        ('"1,5","-2,25"\n"1\xa0234,5","0,004"\n', PAIRS),
        ("when,a,b\n(s),(V),(V)\n10:00:01,1.5,(2.25)\n10:00:02,1234.5,0.004\nTotal,1236,-2.246\n", PAIRS),
        (",0,1\n0,1.5,-2.25\n1,1234.5,0.004\n", PAIRS),
        ("Gain,20\nChannel,A\n1.5\n-2.25\n1234.5\nEnd of data\n", COLUMN),
        ("Volt\n1,5\n-2,25\n1234,5\n", COLUMN),
        ("1,5\n-0,05\n", [[1.5], [-0.05]]),
        ("1,5\n2\n3,25\n", [[1.5], [2], [3.25]]),
        ("on,off\n7,5\n3,25\n", [[7, 5], [3, 25]]),
        ("1,0,1\n0,1,1\n", [[1, 0, 1], [0, 1, 1]]),
        ("TRUE;FALSE\nFALSE;TRUE\n", [[1, 0], [0, 1]]),
        ("1+2i,3-0.5i\n(1e-1+1e1j),4\n", [[1 + 2j, 3 - 0.5j], [0.1 + 10j, 4]]),
        ("y,1.5,-2.25,3", [[1.5, -2.25, 3]]),
        ("42", [[42]]),
        ("0000000011111111\n0101010101010101\n", [[0] * 8 + [1] * 8, [0, 1] * 8]),
        ("Version\t2\n***End_of_Header***\nX0\t0\n***End_of_Header***\nX\tV\n\t1.5\n\t-2.25\n\t1234.5\n", COLUMN),
        ("Record Length,3,,1.5,\nSource,CH1,,-2.25,\n,,,1234.5,\n", COLUMN),
        ("0;" * 50 + "1,234;0,5", [[0] * 50 + [1.234, 0.5]]),
        ("[1.5, -2.25, 3]", [[1.5, -2.25, 3]]),
        ("[[1.5, -2.25],\n [1234.5, 0.004]]", PAIRS),
    ],
)
def test_tables_read_as_their_writers_meant(text, expected):
    assert table(text) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("7,5\n3,25\n", "'7,5' on line 1 could be one number or two"),
        ('"1,234"\n"2,500"\n', "could mark decimals or thousands"),
        ("1.5\n2.5\nn/a\n3.5\n", "Line 3, column 1 .* 'n/a'"),
        ("#DIV/0!\n1.5\n2.5\n", "Line 1, column 1"),
        ("1.5\n2.5\n3.5e", "Line 3, column 1"),
        ("1.5\nnan\n2.5\n", "Line 2, column 1 .* not a finite number"),
        ("about 1.5,2,7\n4,5,6\n7,8,9\n", "Line 1, column 1"),
        ("1,2,3\n4,,6\n7,8,9\n", "Line 2, column 2"),
        ("1,2,3\n4,5,6\n7,8", "Line 3 .* has 2 values"),
        ("1,2,3\n4,5,6\n7,8,9,10\n", "Line 3 .* number in column 4"),
        ("time,signal\n" + "".join(f"0.{tick},\n" for tick in range(9)), "only counts or times the rows"),
        ('1.5\n2.5\n"3.5\n4.5\n', "Line 3 .* quotation"),
        ("only,words\n", "no table of numbers"),
        (" \n\n", "no table of numbers"),
        ("1.5\n2.5\n".encode("utf-16"), "UTF-16 text.* 'CSV UTF-8' or .xlsx"),
        ("1.5\n2.5\n".encode("utf-16-le"), "UTF-8 CSV"),
    ],
)
def test_faulty_or_ambiguous_tables_are_refused_by_line(text, message):
    with pytest.raises(InputError, match=message):
        table(text)


@settings(derandomize=True, deadline=None, max_examples=100)
@given(
    st.tuples(st.integers(1, 7), st.integers(1, 7)),
    st.integers(-12, 12),
    st.sampled_from([(",", "."), (";", ","), (";", "."), ("\t", ","), ("\t", "."), (" ", "."), (" ", ",")]),
    st.sampled_from(["", "\ufeff", "A title\n\n", "# a comment, with 2 commas, too\n"]),
    st.sampled_from(["\n", "\r\n"]),
)
def test_any_dialect_gives_back_every_digit(shape, decade, marks, top, newline):
    values = np.random.default_rng(abs(decade)).standard_normal(shape) * 10.0**decade
    body = "\n".join(marks[0].join(f"{value:.17e}".replace(".", marks[1]) for value in row) for row in values)
    assert table((top + body).replace("\n", newline)) == values.tolist()


@pytest.fixture
def bench(rng):
    A = rng.integers(2, size=(12, 16))
    matrix = io.BytesIO()
    np.savetxt(matrix, A, "%d", ";")
    return matrix, A, rng.standard_normal((2, 12))


def rows(heading, *columns):
    return "\n".join([heading, *(",".join(map(str, row)) for row in zip(*columns, strict=True))]).encode()


def test_a_clock_or_counter_beside_y_is_not_a_frame(bench, rng):
    matrix, A, (y, _) = bench
    for content in (rows("", range(12), y), rows("volts,seconds", y, np.cumsum(rng.random(12)))):
        problem = load_problem(content, matrix=matrix)
        assert np.array_equal(problem.y, y)
        assert np.array_equal(problem.A, A)
        assert any("count or time" in note for note in problem.notes)


def test_numbered_columns_are_frames_and_differently_named_ones_are_asked_about(bench):
    matrix, _, y = bench
    assert np.array_equal(load_problem(rows("frame 1,frame 2", *y), matrix=matrix).y, y)
    assert np.array_equal(load_problem(rows("frame 1,frame 2", *y), matrix=matrix, y_name="frame 2").y, y[1])
    with pytest.raises(Ambiguous, match="'signal', 'reference'"):
        load_problem(rows("signal,reference", *y), matrix=matrix)


def test_a_lock_in_amplifiers_two_phases_are_asked_about(bench):
    matrix, _, y = bench
    with pytest.raises(Ambiguous, match="'column X' or 'column Y'") as doubt:
        load_problem(rows("X,Y", *y), matrix=matrix)
    for name in (doubt.value.choices[0], "X"):
        assert np.array_equal(load_problem(rows("X,Y", *y), matrix=matrix, y_name=name).y, y[0])


@pytest.mark.parametrize("heading", "yY")
def test_one_table_can_hold_the_patterns_and_a_column_headed_y(bench, heading):
    _, A, (y, _) = bench
    problem = load_problem(rows(",".join([*(f"p{i}" for i in range(16)), heading]), *A.T, y))
    assert np.array_equal(problem.A, A)
    assert np.array_equal(problem.y, y)


def test_a_first_line_of_0_is_a_heading_only_if_there_is_one_line_too_many(bench):
    matrix, _, (y, _) = bench
    assert np.array_equal(load_problem(rows("0", y), matrix=matrix).y, y)
    assert np.array_equal(load_problem(rows("0", y[1:]), matrix=matrix).y, [0, *y[1:]])


def test_a_mismatch_says_what_was_left_out(bench):
    matrix, _, (y, _) = bench
    with pytest.raises(InputError, match=r"do not match.* starting with column 3"):
        load_problem(",".join(map(str, [*y[:2], "lost", *y[3:]])).encode(), matrix=matrix)
    with pytest.raises(InputError, match=r"do not match.* from line 2 to line 12"):
        load_problem(rows("about 3", y[1:]), matrix=matrix)


def workbook(**sheets):
    book, stream = openpyxl.Workbook(), io.BytesIO()
    for title, lines in sheets.items():
        sheet = book.create_sheet(title)
        for line in lines:
            sheet.append(list(line))
    book.save(stream)
    return stream.getvalue()


def test_a_sheet_is_read_as_its_csv_would_be(bench):
    matrix, _, (y, _) = bench
    content = workbook(run=[["Run 7"], [], [None, "n", "signal\n(V)"], *([None, *pair] for pair in enumerate(y))])
    assert load_problem(content, matrix=matrix).y == pytest.approx(y, rel=1e-15)


def test_patterns_and_readings_on_sheets_of_their_own(bench):
    _, A, (y, _) = bench
    problem = load_problem(workbook(remarks=[["Lamp on"]], masks=(A > 0).tolist(), volts=y[:, None]))
    assert np.array_equal(problem.A, A)
    assert problem.y == pytest.approx(y, rel=1e-15)


@pytest.mark.parametrize("title", ["y", "volts"])
def test_a_fault_in_a_sheet_is_refused_by_row(bench, title):
    _, A, _ = bench
    with pytest.raises(InputError, match=f"Line 3, column 1 of sheet '{title}' holds '#DIV/0!'"):
        load_problem(workbook(A=A.tolist(), **{title: [[1.5], [2.5], ["#DIV/0!"], [3.5]]}))


def test_the_empty_cells_of_a_sheet_count_towards_the_limit():
    with pytest.raises(InputError, match="over the limit"):
        read_variables(workbook(wide=[[None] * 2000 + [1]] * 20), max_entries=100_000)


@pytest.mark.parametrize(
    ("heading", "left"),
    [
        ("X,CH1,CH2,Start,Increment,\nSecond,Volt,Volt,-6e-3,1e-5", "{:.3f}"),
        ("Model,X1\nSource,CH1,CH2\nProbe,1X,10X\nVertical Scale,0.5,0.2\nSecond,Volt,Volt", "{:.3f}"),
        ("Time,CH1,CH2\n(ms),(V),(mV)\nRange,5,0.1", "{:.3f}"),
        ('"TraceName","CH1","CH2"\n"BlockSize",12,12\n"VUnit","V","V"', ""),
        ("Gain,20,20\nwhen,CH1,CH2", "10:00:{:06.3f}"),
    ],
)
def test_settings_and_units_round_the_channel_names(bench, heading, left):
    matrix, _, y = bench
    content = rows(heading, [left.format(tick / 1000) for tick in range(12)], *y)
    assert np.array_equal(load_problem(content, matrix=matrix, y_name="CH2").y, y[1])
    with pytest.raises(Ambiguous, match="More than one variable could be y"):
        load_problem(content, matrix=matrix)
    with pytest.raises(InputError, match="no variable 'Volt'"):
        load_problem(content, matrix=matrix, y_name="Volt")


def test_a_named_column_is_not_taken_for_a_clock_because_it_rises(bench):
    matrix, _, (y, other) = bench
    assert np.array_equal(load_problem(rows("t (s),signal", range(12), np.sort(y)), matrix=matrix).y, np.sort(y))
    with pytest.raises(Ambiguous, match="'signal', 'reference'"):
        load_problem(rows("signal,reference", np.sort(y), other), matrix=matrix)


@pytest.mark.parametrize("mark", ", \t")
def test_a_long_table_below_its_headings(mark, rng):
    values = rng.normal(size=(90, 2))
    lines = ["Run 7", f"a1{mark}a2", *(f"{first!r}{mark}{second!r}" for first, second in values.tolist())]
    assert table("\n".join(lines)) == values.tolist()
    with pytest.raises(InputError, match="Line 81, column 2"):
        table("\n".join([*lines[:80], f"1{mark}nan", *lines[80:]]))


def test_commas_in_a_sheet_s_text_part_nothing(bench):
    matrix, _, (y, _) = bench
    content = workbook(run=[["volts", "note"], *([value, f"x, {index % 7 + 3}, on"] for index, value in enumerate(y))])
    assert load_problem(content, matrix=matrix).y == pytest.approx(y, rel=1e-15)


def test_a_workbook_s_parts_can_lie_anywhere(bench):
    matrix, _, (y, _) = bench
    with (
        zipfile.ZipFile(io.BytesIO(workbook(run=y[:, None]))) as old,
        zipfile.ZipFile(moved := io.BytesIO(), "w") as new,
    ):
        for name in old.namelist():
            new.writestr(name.replace("xl/", "book/"), old.read(name).replace(b"xl/", b"book/"))
    assert load_problem(moved, matrix=matrix).y == pytest.approx(y, rel=1e-15)


def test_every_row_of_a_very_long_table_is_read_and_checked(rng):
    values = rng.standard_normal((2500, 2))
    lines = ["Scan 4", "left,right", *(f"{left},{right}" for left, right in values)]
    file = read_variables("\n".join(lines).encode())
    np.testing.assert_array_equal(file.arrays["table"], values)
    assert "from line 3 to line 2502" in file.notes[0]
    lines[2400] = "0.5,oops"
    with pytest.raises(InputError, match="Line 2401, column 2"):
        read_variables("\n".join(lines).encode())
