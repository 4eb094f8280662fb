"""Each fault gets one message, with its file, its line, its cause and its mend."""

import gzip

import pandas as pd
import pytest

from gia_dist.engine import InlineEngine
from gia_dist.errors import InputError
from gia_dist.runs.formats.text import MAX_BLANK_LINES, MAX_LINE_BYTES
from gia_dist.runs.schema.columns import MAX_COLUMNS
from gia_dist.runs.schema.ids import MAX_ID_BYTES
from tests.runs.logs import open_runs, read, rounds_log, saved, thesis_log, write

HEADER = "session,spin,stake,win\n"
ROWS = [f"{n // 10},{n % 10},1,{n % 3}\n" for n in range(100)]


@pytest.mark.parametrize("block_spins", [15, 1000])
@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("50,1,1,", "'win' is blank.*--na-is-loss"),
        ("50,1,1,NaN", "'win' has 'nan'.*--na-is-loss"),
        ("50,1,1,inf", "'win' has 'inf', but an amount must be finite"),
        ("50,1,-1,0", "'stake' has '-1.0', but a stake cannot be negative"),
        ("50,1,,0", "'stake' is blank"),
        ("50,1,1,$2", r"'win' has '\$2', which is not a plain number"),
        ("50,x,1,0", "'spin' orders the spins, but has 'x'"),
        ("50,1.5,1,0", "'spin' orders the spins, but has '1.5'"),
        (",1,1,0", "session in column 'session' is blank"),
        ("50,1,1", "expected 4 cells but found 3.*cut off"),
        ("50,1,1,0,5", "expected 4 cells but found 5"),
        ('50,1,1,"0', "a quote opens and is never closed"),
        (HEADER.strip(), "'stake' has 'stake'"),
    ],
)
def test_a_bad_row_is_named_by_its_line(row, message, block_spins, tmp_path):
    text = "".join(["Title\n", HEADER, *ROWS[:60], "\n" * (row.count("$")), *ROWS[60:70]])
    path = saved(tmp_path, text + row + "\n" + "".join(ROWS[70:]))
    line = text.count("\n") + 1
    with pytest.raises(InputError, match=rf"(?i)run\.csv, line {line}: .*{message}"):
        read(path, block_spins=block_spins)


@pytest.mark.parametrize(
    ("name", "place"),
    [("run.csv.gz", "line 202"), ("run.jsonl", "line 201"), ("run.parquet", "row 201")],
)
def test_the_first_fault_is_the_one_shown(engine, name, place, tmp_path):
    log = rounds_log()
    log.loc[[200, 400], "stake"] = -1
    with pytest.raises(InputError, match=f"{name}, {place}: .*negative"):
        read(write(log, tmp_path / name), engine, block_spins=70)


@pytest.mark.parametrize("block_spins", [1, 25, 1000])
@pytest.mark.parametrize(("row", "lines"), [(34, "36"), (99, "101")])
def test_a_repeated_round_names_both_lines(row, lines, block_spins, tmp_path):
    path = saved(tmp_path, "".join([HEADER, *ROWS, ROWS[row]]))
    message = f"line {lines} and .*line 102: session '{row // 10}' has round {row % 10} twice"
    with pytest.raises(InputError, match=message):
        read(path, block_spins=block_spins)


@pytest.mark.parametrize("name", ["run.csv.gz", "run.csv.zst", "run.jsonl", "run.parquet"])
def test_a_cut_off_file(name, tmp_path):
    path = write(rounds_log(sessions=400), tmp_path / name, row_group=5000)
    path.write_bytes(path.read_bytes()[:-6])
    with pytest.raises(InputError, match=f"{name}.*cut.off"):
        read(path)


def test_a_corrupt_stream(tmp_path):
    data = bytearray(gzip.compress("".join([HEADER, *ROWS]).encode()))
    data[-5] ^= 1
    with pytest.raises(InputError, match="corrupt"):
        read(saved(tmp_path, bytes(data), "run.csv.gz"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("\ufeff\n\n", "is empty"),
        (HEADER, "no rows"),
        (2 * (HEADER + ROWS[0]), "line 3: column 'stake' has 'stake'"),
        ("a,b,c\n1,2,3\n", "first line is 'a,b,c'. Expected columns"),
        ("seed,reward\n1,0,5\n", "line 2: expected 2 cells"),
        ("0,1,\n1,1,20\n", "line 1: column 'payout' is blank"),
        ("0,1,0\n1,1,-20\n", "line 2: .*payout cannot be negative"),
        ("seed,reward\n1,-1\n2,1\nTotal,0\n", "line 4: 'Total,0' is a total"),
        ("bet,win,payout\n1,1,2\n", "both 'win' and 'payout'.*--column win=NAME"),
        ("bet,win,win\n1,1,2\n", "both 'win' and 'win'"),
        ("bet,win,profit\n1,1,0\n1,0,1\n", "line 3: 'profit' is not 'win' less the stake"),
        ("bet,win\n0,1\n0,2\n", "no spins: every stake"),
        (f"spin,net\n1,1\n{2**62},1\n", f"line 3: .*orders the spins, but has '{2**62}'"),
        ("when,net\n01/02/2026,1\n", "'01/02/2026'.*day-first or month-first.*--dates"),
        ("when,net\n2026-01-02,1\n2026-13-02,1\n", "line 3: .*'2026-13-02'"),
        ("Gip_id,Win_ratio\n1,10\n", "expected Gip_id, Time and Win_ratio"),
        ("Gip_id,Time,Win_ratio\n1,10,0\n1,20,10\n", "must count each session's points"),
        ('[{"net": 1}, {"net": -1}', "array is not closed"),
        ('[{"net": 1},\n\n {"net": "x"}]', "element 2: column 'net' has 'x'"),
        ("[[1, 2], [3, 4]]", "is not a whole JSON object"),
        ("7,1,1,0\n7,2,1,2\nuser,spin,bet,win\n", "line 1: .*above the header in line 3"),
        ("bet,win\n1e-40,1\n", "line 2: the result is over the limit"),
        ('{"net": 1}\n' * 60 + "null\n", "line 61: "),
        ('{"net": 1}\n{"bet": 1}\n', "line 1: column 'bet' is blank"),
        ('{"bet": 1, "win": true}\n', "line 1: column 'win' has 'true'"),
        ('{"bet": 1, "win": {"a": 1}}\n', "no column of amounts.*'win.a'"),
        ((HEADER + ROWS[0]).encode("utf-16"), "not UTF-8"),
        (b"PK\x03\x04", "not a zip file"),
        (b"\xd0\xcf\x11\xe0", "spreadsheet"),
    ],
)
def test_a_file_that_cannot_be_read_as_it_stands(text, message, tmp_path):
    with pytest.raises(InputError, match=rf"run\.csv.*{message}"):
        read(saved(tmp_path, text))


@pytest.mark.parametrize("rows", [0, 20_000])
def test_the_limit_on_a_line(rows, tmp_path):
    text = "net,note\n" + "1,a\n" * rows + "1," + "x" * (MAX_LINE_BYTES + 9) + "\n1,a\n"
    with pytest.raises(InputError, match=f"line {rows + 2}: .*limit of 16 MB"):
        read(saved(tmp_path, text))


def test_the_limit_on_columns(tmp_path):
    with pytest.raises(InputError, match="10,001 columns; the limit is 10,000"):
        read(saved(tmp_path, "net" + ",x" * MAX_COLUMNS + "\n"))


@pytest.mark.parametrize("block_spins", [1000, 10**6])
@pytest.mark.parametrize("first", [HEADER + ROWS[0], '{"net": -1}\n'])
def test_the_limit_on_blank_lines(first, block_spins, tmp_path):
    path = saved(tmp_path, gzip.compress(first.encode()) + 1000 * gzip.compress(b"\n" * 10**6))
    with pytest.raises(InputError, match=f"line [23]: .*limit of {MAX_BLANK_LINES:,} in a row"):
        read(path, block_spins=block_spins)


def test_many_blank_lines_below_the_limit(tmp_path):
    text = "".join([HEADER, *ROWS[:50], ",,,\r\n" * 100_000, *ROWS[50:]])
    run, _ = read(saved(tmp_path, text), block_spins=5000)
    assert (run.spins, run.reading.notes) == (100, ["Skipped 100,000 empty rows."])
    with pytest.raises(InputError, match="starts with more blank lines"):
        read(saved(tmp_path, "\n" * 100_000 + text))


@pytest.mark.parametrize("name", ["run.csv", "run.parquet"])
@pytest.mark.parametrize("column", ["session", "mode"])
def test_the_limit_on_an_id(name, column, tmp_path):
    log = pd.DataFrame({"session": "a", "mode": "b", "net": [-1, 1, -1]})
    log.loc[1, column] = "x" * MAX_ID_BYTES
    assert read(write(log, tmp_path / name), by="mode")[0].spins == 3
    log.loc[1, column] = "x" * 10**6
    with pytest.raises(InputError, match=f"(line 3|row 2): .*'{column}'.*limit of 1,000 bytes"):
        read(write(log, tmp_path / name), by="mode")


def test_layouts_that_cannot_be_compared():
    with pytest.raises(InputError, match=r"thesis layout .* rounds layout, which cannot be"):
        open_runs(thesis_log(), rounds_log())


@pytest.mark.parametrize("name", ["run.csv", "run.parquet"])
def test_a_file_that_changes_before_a_shuffle_reads_it_again(name, tmp_path):
    class Meddling(InlineEngine):
        def start(self, graphs):
            write(log.assign(win=log["win"].to_numpy()[::-1]), path)
            return super().start(graphs)

    log = rounds_log().sample(frac=1, random_state=0)
    path = write(log, tmp_path / name)
    with pytest.raises(InputError, match="changed while it was read"):
        read(path, Meddling(memory=1), block_spins=100)


@pytest.mark.parametrize("name", ["a.csv", "b.csv"])
def test_a_file_that_changes_or_appears_after_it_was_read(name, tmp_path):
    class Meddling(InlineEngine):
        def submit(self, function, *args):
            futures = super().submit(function, *args)
            write(rounds_log(1), tmp_path / name)
            return futures

    write(rounds_log(), tmp_path / "a.csv")
    with pytest.raises(InputError, match="changed while it was read"):
        read(tmp_path, Meddling())
