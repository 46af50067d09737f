"""Files as people save them give the clean file's values, or a message that names the cure."""

import bz2
import csv
import datetime
import gzip
import io
import shlex
import tarfile
import zipfile
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet as pq
import pytest
import xlsxwriter
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from flatleader.cli.errors import Refusal
from flatleader.cli.read import Labels, Numbers, Source, blocks, read_batches, read_whole

CLEAN = "shop,x\nnorth,1.5\nsouth,\nnorth,-3\n"
VALUES, KEYS = [1.5, None, -3.0], ["north", "south", "north"]
DIVISION = "=1/0"
SHEET = [["shop", "x"], *zip(KEYS, VALUES, strict=True)]
LINES = '{"shop":"north","x":1.5}\n{"shop":"south"}\n\n{"x":"-3","shop":"north"}\n'


def parquet(**columns):
    buffer = io.BytesIO()
    pq.write_table(pa.table(columns), buffer)
    return buffer.getvalue()


def feather(**columns):
    buffer = io.BytesIO()
    pyarrow.feather.write_feather(pa.table(columns), buffer)
    return buffer.getvalue()


def workbook(**sheets):
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"default_date_format": "d/m/yy"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
                if DIVISION in row:
                    sheet.write_formula(number, 1, DIVISION, value="#DIV/0!")
    return buffer.getvalue()


def archive(kind):
    buffer = io.BytesIO()
    if kind == "zip":
        with zipfile.ZipFile(buffer, "w") as file:
            file.writestr("a.csv", CLEAN)
    else:
        with tarfile.open(fileobj=buffer, mode=kind) as file:
            file.addfile(tarfile.TarInfo("a.csv"))
    return buffer.getvalue()


@pytest.fixture
def read(tmp_path):
    def read(content, name="data", column=("x",), by=("shop",), **options):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        values, keys = [], []
        with read_batches(Source([str(path)], list(column), list(by), **options)) as batches:
            for batch in batches:
                values += [None if np.isnan(x) else x for x in batch.outcomes]
                keys += batch.keys.to_pylist() if by else []
        return (values, keys) if by else values

    return read


@pytest.fixture(params=[7, blocks.BLOCK_BYTES], ids=["tiny blocks", "one block"])
def _any_block_size(request, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", request.param)


SAME = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(",", " , "),
    "byte-order mark": "\ufeff" + CLEAN,
    "windows": CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2),
    "no last line end": CLEAN.strip(),
    "blank lines": "\n" + CLEAN.replace("\n", "\n\n  \n,\n"),
    "capitals": CLEAN.replace("shop,x", "Shop ,X"),
    "quotes": '"shop","x"\n"north","1.5"\n"south",""\n"north","-3"\n',
    "NA": CLEAN.replace("south,", "south,NA"),
    "#N/A first": "x,shop\n1.5,north\n#N/A,south\n-3,north\n",
    "trailing delimiter": CLEAN.replace("\n", ",\n"),
    "line break and stray quote": 'shop,x,a\nnorth,1.5,"a\n\n,\nb"\nsouth,,5" disk\nnorth,-3,\n',
    "commas in names": "a, b, c;shop;x\n1;north;1.5\n2;south;\n3;north;-3\n",
    "a column named as Parquet's mark": "PAR1,shop,x\n,north,1.5\n,south,\n,north,-3\n",
    "title": "Sales, 2013\n\n" + CLEAN,
    "title that is a column's name": "X\nby shop\n" + CLEAN,
    "notes": 'Exported,today\n"Unclosed\nRows,3\n' + CLEAN,
    "padded title": "Sales;\n;\n" + CLEAN.replace(",", ";"),
    "sep line": "sep=:\r\n" + CLEAN.replace(",", ":"),
    "line break in the header": '"a\nb";shop;x\n;north;1.5\n;south;\n;north;-3\n',
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "spaces around quotes": 'shop, x\n "north" , "1.5"\nsouth,\nnorth, "-3"\n',
    "old mac with blank rows": 'shop,x,a\rnorth,1.5,"\n"\r,,\rsouth,,\rnorth,-3,\r',
    "minus sign": CLEAN.replace("-", "−"),
    "zstd": pa.compress(CLEAN.encode(), "zstd", asbytes=True),
    "bzip2": bz2.compress(CLEAN.encode()),
    "feather": feather(shop=pa.array(KEYS, pa.string_view()), other=[1, 2, 3], x=VALUES),
    "workbook": workbook(Sales=SHEET),
    "workbook with a title and notes": workbook(Notes=[["None"]], Sales=[["Sales"], [], *SHEET]),
    "json lines from Python": LINES.replace('"south"', '"south","x":NaN'),
    "gzip": gzip.compress(CLEAN.encode()),
    "json lines": LINES,
    "gzipped json lines": gzip.compress(LINES.encode()),
    "parquet": parquet(other=[[1], [], None], x=VALUES, shop=pa.array(KEYS).dictionary_encode()),
    "parquet decimals": parquet(shop=KEYS, x=[Decimal("1.5"), None, Decimal(-3)]),
}


@pytest.mark.usefixtures("_any_block_size")
@pytest.mark.parametrize("name", SAME)
def test_same_as_the_clean_file(read, name):
    assert read(SAME[name]) == (VALUES, KEYS)


@pytest.mark.parametrize(
    ("content", "advice", "cure"),
    [
        (SAME["tabs"].replace(".", ","), "--decimal ,", {"decimal": ","}),
        (CLEAN.replace("1.5", '"1,5"'), "--decimal ,", {"decimal": ","}),
        (CLEAN.replace(",", "§"), "the file has 'shop§x'", {"delimiter": "§"}),
        (
            CLEAN.replace("shop", "é,shop")
            .replace("\nn", "\n,n")
            .replace("\ns", "\n,s")
            .encode("cp1252"),
            "--encoding cp1252",
            {"encoding": "cp1252"},
        ),
        ("# Sales\n" + LINES, "--skip 1", {"skip": 1}),
        (CLEAN.encode("utf-16"), "--encoding utf-16", {"encoding": "utf-16"}),
        (CLEAN.replace("south,", "south,#DIV/0!"), "--missing", {"missing": ["#DIV/0!"]}),
        (CLEAN + "Total,-1.5\n", "--totals drop", {"totals": "drop"}),
        (CLEAN.replace(",", ":"), "the file has 'shop:x'", {"delimiter": ":"}),
    ],
)
def test_the_message_names_the_cure(read, content, advice, cure):
    with pytest.raises(Refusal, match=advice):
        read(content)
    assert read(content, **cure) == (VALUES, KEYS)


def test_a_lone_column_needs_no_name_but_needs_a_header(read):
    assert read("x\n1,5\n2\n", column=(), by=(), decimal=",") == [1.5, 2]
    with pytest.raises(Refusal, match="--no-header"):
        read("1\n2\n", column=(), by=())
    assert read("1\n2\n", column=(), by=(), no_header=True) == [1, 2]


@pytest.mark.usefixtures("_any_block_size")
@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN + "a,1,2\n", "row 4 has more cells"),
        (CLEAN + "\na\n", "row 4 has fewer cells"),
        (CLEAN + '"a,1\nb,2\n', "row 4 has a quote that does not close"),
        (CLEAN + "a,1_000\n", "row 4, column 'x': '1_000' is not a number"),
        (CLEAN + "a,2013-01-01\n", "row 4, column 'x': '2013-01-01' is not a number"),
        (CLEAN + "a,9007199254740993\n", "row 4, .* would round"),
        (CLEAN + "a,-9007199254740993.0\n", "row 4, .* would round"),
        (CLEAN + "a,1e-400\n", "row 4, .* outside the range"),
        (CLEAN + "a,1e400\n", "row 4, .* outside the range"),
        (LINES + '{"x":9007199254740993}\n', "row 4, .* would round"),
        (LINES + '{"x":[1]}\n', "row 4, .* is not a number"),
        (LINES + '{"x":\n', "row 4 is not a JSON object"),
        (LINES + '{"X":1}\n', "'x' is also spelt 'X'"),
        ('[{"shop":1,"x":1}]', "one object a line"),
        (parquet(shop=[1, 2], x=[1, 2**53 + 1]), "row 2, .* would round"),
        (parquet(shop=[1], x=[datetime.timedelta(1)]), "must be numbers"),
        (SAME["parquet"][:-9], "Parquet file cannot be read"),
        (SAME["gzip"][:-9], "gzip file is damaged"),
        ("shop,x,x\na,1,2\n", "2 columns are named 'x'"),
        ("shop,y\na,1\n", "no column 'x': the file has 'shop', 'y'"),
        ("\n", "empty"),
        (CLEAN + '"a,1\nb,2\n"c,3\n', "row 4 has a quote that does not close"),
        (CLEAN.encode() + b"caf\xe9,1\n", "row 4 is not utf-8 text"),
        ("a,b,c\nshop,x,1\nd,e,2\n", "seems to be 'a', 'b', 'c'.* line 2 pass --skip 1"),
        ("Sales\n\nshop,y,z\na,1,2\n", "no column 'x': the file has 'shop', 'y', 'z'"),
        ("shop;x\na;1,5\nb;2.5\n", "row 2, .* has a point"),
        ("shop;x\na;2.5\nb;1,5\n", "has a point|--decimal ,"),
        (archive("zip"), "is a zip archive: unpack it"),
        (archive("w:gz"), "is a tar archive"),
        (SAME["workbook"][:-30], "damaged workbook"),
        (SAME["feather"][:-9], "Feather file cannot be read"),
        (SAME["zstd"][:-3], "zstd file is damaged"),
        (workbook(A=[*SHEET, ["a", DIVISION]]), "row 4, column 'x': '#DIV/0!' is not a number"),
        (workbook(A=SHEET, B=SHEET), "choose among 'A', 'B' with --sheet"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "bytes",
)
def test_refusals(read, content, message):
    with pytest.raises(Refusal, match=message):
        read(content)


def test_a_dirty_cell_on_the_millionth_row(read):
    with pytest.raises(Refusal, match="row 1,000,000, column 'x': '12 kg'"):
        read("x\n" + "12\n" * 999_999 + "12 kg\n12\n", by=())


@pytest.mark.parametrize("start", ['x\n1\n"', "x\n1\n", '{"x":1}\n{"x":"'])
def test_an_endless_row_is_refused(read, start):
    with pytest.raises(Refusal, match="row 2 "):
        read(start + "1" * 13_000_000, by=())


def test_numbers_that_float64_holds_are_kept(read):
    cells = ["9007199254740992", str(2**70), "1e300", "5e-324", "0.0e5", "+.5", "TRUE", "false"]
    expected = [2**53, 2**70, 1e300, 5e-324, 0, 0.5, 1, 0]
    assert read("\n".join(["x", *cells]), by=()) == expected


def test_a_point_is_refused_beside_decimal_commas(read):
    with pytest.raises(Refusal, match=r"row 2, .*'1\.234' has a point"):
        read("x\n1,5\n1.234\n", by=(), decimal=",")


def test_a_missing_code_covers_its_other_spellings(read):
    assert read("x\n-999\n-999.00\n1\n", by=(), missing=["-999"]) == [None, None, 1]


@pytest.mark.usefixtures("_any_block_size")
@pytest.mark.parametrize("other", ["NORTH", "north.", "ｎｏｒｔｈ"])
def test_keys_that_look_alike_stay_apart_with_one_notice(read, capsys, other):
    assert read(CLEAN + f"{other},1\n" * 2)[1] == [*KEYS, other, other]
    [notice] = capsys.readouterr().err.splitlines()
    assert f"'north' and '{other}' look alike" in notice


def test_keys_are_text_in_every_format(read):
    ids = [2**53, 2**53 + 1]
    for content in [
        "shop,x\n" + "".join(f"{key},1\n" for key in ids),
        "".join(f'{{"shop":{key},"x":1}}\n' for key in ids),
        parquet(shop=ids, x=[1, 1]),
    ]:
        assert read(content)[1] == [str(key) for key in ids]
    keys = read("shop,x\n007,1\nNA,1\n,1\ne\u0301,1\n\u00e9,1\n")[1]
    assert keys == ["007", "NA", None, "\u00e9", "\u00e9"]


@pytest.mark.parametrize("name", ["a'); SELECT 1; --", '"', "$1", "*", "a/b~0", "[bold]"])
def test_a_column_name_is_only_a_name(read, name):
    quoted = name.replace('"', '""')
    assert read(f'other,"{quoted}"\n1,2\n', column=[name], by=()) == [2]
    escaped = name.replace('"', '\\"')
    assert read(f'{{"other":1,"{escaped}":2}}\n', column=[name], by=()) == [2]


@pytest.mark.parametrize("content", [CLEAN, LINES, SAME["parquet"]], ids=["csv", "json", "parquet"])
@pytest.mark.parametrize("name", ["a[1].csv", "a?.csv", "*", "x=7/a.csv", "a'b.xlsx"])
def test_a_file_name_is_only_a_name(read, tmp_path, name, content):
    (tmp_path / "a1.csv").write_text("shop,x\nwrong,0\n")
    assert read(content, name) == (VALUES, KEYS)


def test_a_url_is_a_local_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.csv").write_text(CLEAN)
    with pytest.raises(FileNotFoundError):
        read_whole(Source([f"file://{tmp_path}/a.csv"]))


@settings(
    max_examples=25,
    deadline=None,
    derandomize=True,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(st.lists(st.text('ab é,;"\n#', max_size=6), min_size=1, max_size=6), st.integers(5, 40))
def test_what_the_csv_module_writes_is_read_back(read, monkeypatch, keys, block_bytes):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", block_bytes)
    file = io.StringIO()
    csv.writer(file).writerows([("shop", "x"), *zip(keys, range(len(keys)), strict=True)])
    expected = [key.strip() or None for key in keys]
    assert read(file.getvalue()) == (list(range(len(keys))), expected)


@pytest.mark.parametrize(
    ("cells", "advice", "expected"),
    [
        (["1,474", "2,181", "950"], "--thousands ,", [1474, 2181, 950]),
        (["1,474", "2,181", "950"], "--decimal ,", [1.474, 2.181, 950]),
        (["12", "1,234,567.5", "12,34,567"], "--thousands ,", [12, 1234567.5, 1234567]),
        (["1.234,5", "7"], "--thousands . --decimal ,", [1234.5, 7]),
        (["1\u202f234", "1 000"], "--thousands ' '", [1234, 1000]),
        (["$12.50", "-$3", "$-4"], "--unit '$'", [12.5, -3, -4]),
        (["43.6%", "7 %"], "--unit %", [43.6, 7]),
        (["$1,234.50", "$5"], "--unit '$' --thousands ,", [1234.5, 5]),
        (["3,5\u00a0€", "4 €"], "--unit '€' --decimal ,", [3.5, 4]),
    ],
)
def test_the_advice_leads_to_the_right_numbers(cli, tmp_path, cells, advice, expected):
    (tmp_path / "a").write_text("k\tv\n" + "".join(f"a\t{c}\n" for c in cells), "utf-8")
    error = cli("select", "a", "-c", "v", status=1)
    assert all(f"--{option.strip()}" in error for option in advice.split("--"))
    assert "categor" not in error
    out = cli("score", "a", "-c", "v", "-f", "normal", *shlex.split(advice))
    assert [float(row["v"]) for row in csv.DictReader(io.StringIO(out))] == expected


def test_commas_that_may_be_thousands_are_not_guessed(read):
    with pytest.raises(Refusal, match="--thousands , if it is 1474, or --decimal ,"):
        read("shop;x\na;1,474\nb;950\n")
    for content in "shop;x\na;1.474\nb;950\n", "shop;x;y\na;1.474;0,5\n":
        with pytest.raises(Refusal, match=r"--thousands \. if it is 1474"):
            read(content)
        assert read(content, thousands=".")[0][0] == 1474
        assert read(content, decimal=".")[0][0] == 1.474
    assert read("shop;x\na;1,474\nb;2,500\n")[0] == [1.474, 2.5]
    with pytest.raises(Refusal, match="groups of three"):
        read("shop;x\na;1,47\n", thousands=",")


def test_a_decimal_comma_leaves_typed_numbers_alone(read):
    assert read('{"x":"1,5"}\n{"x":2.5}\n', by=(), decimal=",") == [1.5, 2.5]
    assert read(SAME["parquet decimals"], thousands=".") == (VALUES, KEYS)
    assert read(parquet(x=pa.array(["1,5"]).dictionary_encode()), by=(), decimal=",") == [1.5]


def test_notes_as_wide_as_a_table_of_years(read):
    content = "Source,ONS,2024\n\nshop,2023,2024\nnorth,1,2\n"
    assert read(content, column=["2024"]) == ([2], ["north"])
    assert read("Source,ONS\nshop,x\nnorth,\nsouth,1\n")[0] == [None, 1]


def test_labels_with_digits_are_not_told_to_be_missing(read):
    with pytest.raises(Refusal, match="--families categorical"):
        read("x\n1st\n2nd\n3rd\nlast\n", by=())


def test_a_common_mark_for_no_value_is_not_told_to_be_a_label(read):
    with pytest.raises(Refusal, match="--missing"):
        read("x\n-\n-\n3\n", by=())


def test_a_last_line_with_no_end_is_in_the_same_batch(tmp_path):
    (tmp_path / "a").write_text("x\n" + "1\n" * 20 + "2")
    with read_batches(Source([str(tmp_path / "a")])) as batches:
        assert list(map(len, batches)) == [21]


def test_a_sheet_by_name_or_number(read):
    book = workbook(A=[["shop", "x"], [1, 2]], Second=SHEET)
    assert read(book, sheet="second") == read(book, sheet="2") == (VALUES, KEYS)
    assert read(book, sheet="A") == ([2], ["1"])
    with pytest.raises(Refusal, match="no sheet 'C'"):
        read(book, sheet="C")


@pytest.mark.usefixtures("_any_block_size")
def test_lines_are_skipped(read):
    assert read("shop,x\r\n\r\nwrong,0\r\n" + CLEAN, skip=3) == (VALUES, KEYS)


def test_several_files_in_the_order_given(cli, tmp_path):
    (tmp_path / "b").write_text("shop,x\na,1.5\n")
    (tmp_path / "a").write_text("Title\nX;Shop\n2,5;b\n")
    (tmp_path / "c").write_bytes(parquet(shop=["c"], x=[3]))
    (tmp_path / "bad").write_text("shop,x\na,1\nb,two\n")
    (tmp_path / "wider").write_text("shop,x,y\na,1,2\n")
    options = ("-c", "x", "-f", "exponential")
    lines = cli("score", "b", "a", "c", *options).splitlines()
    assert [line.rpartition(",")[0] for line in lines] == ["shop,x", "a,1.5", "b,2.5", "c,3"]
    assert "bad: row 2, column 'x'" in cli("score", "b", "bad", *options, status=1)
    assert "wider: the file has 'shop', 'x', 'y'" in cli("score", "b", "wider", *options, status=1)
    assert "x: 2 values" in cli("select", "b", "wider", "-c", "x")


def test_a_folder_of_parquet_files(cli, tmp_path):
    for name, x in ("k=a/part-10.parquet", 2), ("k=a/part-9.parquet", 1), ("k=b%20c/0000", 3):
        (tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "in" / name).write_bytes(parquet(x=[x]))
    (tmp_path / "in" / "_SUCCESS").touch()
    command = ("score", "in", "--by", "k", "-f", "poisson")
    assert [line.rpartition(",")[0] for line in cli(*command).splitlines()] == [
        *("x,k", "1,a", "2,a", "3,b c")
    ]
    assert "3 values in 2 series" in cli("select", "in", "--by", "k")
    assert "input's folder" in cli(*command, "-o", "in/out.parquet", status=1)


def test_other_columns_by_their_roles(tmp_path):
    (tmp_path / "a").write_text("x;arm;e;u;v\n1;a;0,5;1;2\n2;;NA;3;4\n")
    columns = {
        "arm": Labels("arm"),
        "exposure": Numbers("e"),
        "covariates": Numbers(["u", "v"]),
        "trials": Numbers(None),
    }
    batch = read_whole(Source([str(tmp_path / "a")] * 2), columns)
    assert (batch.names, batch.outcomes.tolist()) == (["x"], [1, 2] * 2)
    assert batch.columns.pop("arm").tolist() == ["a", None] * 2
    np.testing.assert_equal(
        batch.columns, {"exposure": [0.5, np.nan] * 2, "covariates": [[1, 2], [3, 4]] * 2}
    )
