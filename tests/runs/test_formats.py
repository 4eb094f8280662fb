"""Nested fields, arrays, workbooks, the types of Parquet, and dates."""

import gzip
import io
import json
import uuid

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet

from gia_dist.engine import InlineEngine
from gia_dist.errors import InputError
from gia_dist.runs.formats import streams
from gia_dist.runs.formats.detection import detect_text, open_reader
from gia_dist.runs.schema.columns import match_columns
from gia_dist.runs.sources import list_files
from gia_dist.settings.reading import ReadingSettings
from tests.runs.logs import contents, read, rounds_log, saved, write

LOG = rounds_log().drop(columns="mode")
NESTED = [
    {
        "player": {"id": row.session},
        "spin": row.spin,
        "result": {"stake": row.stake, "win": row.win},
    }
    for row in LOG.itertuples()
]


def assert_reads_the_log(source, **settings):
    assert contents(read(source, **settings)[1]) == contents(read(LOG)[1])


def test_nested_fields(tmp_path):
    lines = [json.dumps(record) for record in NESTED]
    assert_reads_the_log(saved(tmp_path, "\n".join(lines)))
    lines[-1] = lines[-1].replace(
        f'"spin": {NESTED[-1]["spin"]}', f'"spin": "{NESTED[-1]["spin"]}"'
    )
    assert_reads_the_log(saved(tmp_path, "\n".join(lines)), column="win=result.win")
    parquet.write_table(pa.Table.from_pylist(NESTED), tmp_path / "run.parquet")
    assert_reads_the_log(tmp_path / "run.parquet", block_spins=100)


def test_a_nested_field_gives_way_to_one_at_the_top(tmp_path):
    records = [{**row, "bonus": {"win": 9, "stake": 0}} for row in LOG.to_dict("records")]
    assert_reads_the_log(saved(tmp_path, "\n".join(map(json.dumps, records))))


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_json_array(indent, pack, tmp_path):
    records = [{**record, "note": 'a "],\\', "reels": [[1, 2], {"a": 3}]} for record in NESTED]
    path = saved(tmp_path, pack(json.dumps(records, indent=indent).encode()), "run.json")
    assert_reads_the_log(path, block_spins=100)


def test_a_workbook(tmp_path):
    pytest.importorskip("openpyxl")
    pytest.importorskip("python_calamine")
    with pd.ExcelWriter(path := tmp_path / "run.xlsx") as book:
        pd.DataFrame({"About": ["RTP"], "value": [0.96]}).to_excel(
            book, sheet_name="a", index=False
        )
        LOG.to_excel(book, sheet_name="b", index=False, startrow=2, startcol=1)
    assert_reads_the_log(path, block_spins=200)
    with pd.ExcelWriter(path, mode="a") as book:
        LOG.to_excel(book, sheet_name="c", index=False)
    with pytest.raises(
        InputError, match="several sheets that may hold the run, such as 'b' and 'c'"
    ):
        read(path)


@pytest.mark.parametrize("kind", [pa.uuid(), pa.binary(16), pa.binary(), pa.large_binary()])
def test_binary_ids_are_those_of_a_text_file(kind, tmp_path):
    ids = [uuid.uuid5(uuid.NAMESPACE_OID, str(session)) for session in LOG["session"]]
    table = pa.Table.from_pandas(LOG).set_column(
        0, "session", pa.array([i.bytes for i in ids], kind)
    )
    parquet.write_table(table, tmp_path / "run.parquet")
    expected = contents(read(LOG.assign(session=list(map(str, ids))), by="session")[1])
    for source in (tmp_path / "run.parquet", LOG.assign(session=ids)):
        assert contents(read(source, by="session", block_spins=100)[1]) == expected


def test_a_round_s_uuid_leaves_the_rows_in_their_order():
    log = LOG.drop(columns="spin")
    ids = [str(uuid.uuid5(uuid.NAMESPACE_OID, str(row))) for row in log.index]
    assert contents(read(log.assign(round_id=ids))[1]) == contents(read(log)[1])


@pytest.mark.parametrize("width", ["decimal32", "decimal64", "decimal128", "decimal256"])
def test_decimals_of_every_width(width, tmp_path):
    kind = getattr(pa, width)
    types = [kind(9, 0), kind(9, 0), kind(9, 3), kind(9, 3)]
    table = pa.table(
        {n: pa.array(LOG[n].astype(float)).cast(t) for n, t in zip(LOG, types, strict=True)}
    )
    parquet.write_table(table, tmp_path / "run.parquet")
    assert_reads_the_log(tmp_path / "run.parquet")


@pytest.mark.parametrize("parked", [64, 0])
def test_a_large_row_group_is_read_in_pieces(parked, tmp_path, monkeypatch):
    if not parked:
        monkeypatch.setattr(
            streams, "_parked", type("Lost", (list,), {"append": lambda *_: None})()
        )
    log = rounds_log(text_ids=True)
    path = write(log, tmp_path / "run.parquet", row_group=400)
    reader = open_reader(list_files(path).files[0], ReadingSettings())
    sizes = []
    for [piece] in reader.plan(match_columns(reader.header, ReadingSettings()), 50):
        while piece:
            sizes.append(len(piece.fetch(None)[1]().table))
            piece = piece.next_piece(None)
    assert (max(sizes), sum(sizes)) == (50, len(log))
    assert contents(read(path, InlineEngine(1), block_spins=50)[1]) == contents(read(log)[1])


def test_wide_text_is_read_in_pieces_of_fewer_rows(tmp_path):
    path = write(LOG.assign(note="x" * 5000), tmp_path / "run.csv")
    reader = open_reader(list_files(path).files[0], ReadingSettings())
    [pieces] = reader.plan(match_columns(reader.header, ReadingSettings()), 10_000)
    assert max(piece.stop - piece.start for piece in pieces) <= 10**6 < path.stat().st_size


@pytest.mark.parametrize("text", ['bet,win,a\n1,0,"x\ny"\n1,2,z\n', '{"win": 0}\n{"win": 2}\n'])
def test_text_is_parsed_with_no_file_behind_it(text):
    head = detect_text(text.encode(), "bytes", ReadingSettings())
    body = text.encode()[head.start :]
    parser = head.parser.select(match_columns(head.header, ReadingSettings()), body)
    stream = streams.Stream(io.BytesIO(body), streams.Encoding())
    wins = [parser.parse(parser.read_records(stream, 1)).table["win"].to_pylist() for _ in "ab"]
    assert wins == [[0], [2]]


def dated(spelling, start="2026-01-01", rows=200, step="443min"):
    """Rows in a random order, whose nets rise with their times."""
    times = pd.date_range(start, periods=rows, freq=step).strftime(spelling)
    return pd.DataFrame({"played_at": times, "net": np.arange(rows) - 1})


@pytest.mark.parametrize(
    "spelling",
    [
        "%d.%m.%Y %H:%M",
        "%d/%m/%Y %H:%M:%S",
        "%m/%d/%Y %I:%M:%S %p",
        "%m/%d/%y %H:%M",
        "%d/%m/%y %H:%M",
        "%y/%m/%d %H:%M",
        "%d-%m-%Y %H:%M:%S,%f",
        "%Y.%m.%d %H:%M",
        "%Y-%m-%d %I:%M%p",
        "%d-%b-%y %H:%M",
        "%B %d, %Y %I:%M %p",
        "%a, %d %b %Y %H:%M:%S GMT",
        "%a %b %d %H:%M:%S CET %Y",
        "%d/%b/%Y:%H:%M:%S +0100",
        "%Y%m%dT%H%M%S",
        "%H:%M %d.%m.%Y",
    ],
)
def test_dates_in_any_spelling_that_has_one_reading(spelling):
    log = dated(spelling)
    _, block = read(log.sample(frac=1, random_state=0), block_spins=70)
    assert (
        block.net[np.argsort(np.repeat(block.starts, block.lengths), kind="stable")].tolist()
        == log["net"].tolist()
    )


def test_a_late_date_settles_the_order_of_the_early_ones(tmp_path):
    log = dated("%m/%d/%Y %H:%M", rows=4000, step="5min")
    assert read(write(log, tmp_path / "run.csv"), block_spins=1000)[0].spins == 4000
    with pytest.raises(InputError, match=r"'01/01/2026'.*day-first or month-first.*--dates"):
        read(log[:3000])


@pytest.mark.parametrize(("dates", "net"), [("day-first", [1, -1]), ("month-first", [-1, 1])])
def test_the_user_settles_ambiguous_dates(dates, net):
    log = pd.DataFrame({"time": ["01/02/2026", "02/01/2026"], "net": [-1, 1]})
    assert read(log, dates=dates)[1].net.tolist() == net


@pytest.mark.parametrize(
    "value", ["03/14/2026 09:00", "15 March", "15/03/2026 25:61", "15/03/2026 9:00 XYZ"]
)
def test_a_date_that_is_unlike_the_others(value):
    log = pd.DataFrame({"time": ["14/03/2026 09:00", value], "net": [-1, 1]})
    with pytest.raises(InputError, match=f"position 1: column 'time' has '{value}'"):
        read(log)
