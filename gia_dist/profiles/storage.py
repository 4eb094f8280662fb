"""The `.gia` file: a ZIP archive of one JSON manifest and Parquet files. See docs/profiles.md."""

import hashlib
import io
import json
import zipfile
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from gia_dist.arrays import offsets_of
from gia_dist.errors import InputError
from gia_dist.hashing import mix
from gia_dist.profiles.columns import ColumnStatistics, ValueCounts
from gia_dist.profiles.crosstab import Crosstab
from gia_dist.profiles.digests import Digests, SequenceHashes
from gia_dist.profiles.profile import Profile, Statistics
from gia_dist.profiles.samples import EVERY_HASH, Sample
from gia_dist.profiles.sums import Sums
from gia_dist.results.base import plain
from gia_dist.results.loading import rebuild
from gia_dist.runs.block import BY_STEP, Block
from gia_dist.runs.logged import Column, LoggedColumns
from gia_dist.runs.run import PrizeTable, Run
from gia_dist.version import __version__

FORMAT = 1
SUFFIX = ".gia"
MANIFEST = "profile.json"
# These rise, so their differences take a few bits.
_RISING = ("ids", "codes", "rounds")
_TOTALS = ("steps", "wins", "staked")

Members = dict[str, pa.Table]


def encode_profile(profile: Profile) -> bytes:
    manifest: dict[str, Any] = {
        "format": FORMAT,
        "kind": "gia-dist profile",
        "version": __version__,
    }
    manifest["run"] = plain(replace(profile.run, tables={}))
    manifest["prize_tables"] = [
        {"mode": mode, "spins": table.spins} for mode, table in profile.run.tables.items()
    ]
    members = {
        f"prize-table-{number}": pa.table(
            {name: getattr(table, name) for name in ("net", "probability", "low", "high")}
        )
        for number, table in enumerate(profile.run.tables.values())
    }
    if profile.statistics:
        manifest["statistics"] = _store_statistics(profile.statistics, members)
    files = {f"{name}.parquet": _encode_table(table) for name, table in members.items()}
    manifest["sha256"] = {name: hashlib.sha256(data).hexdigest() for name, data in files.items()}
    text = json.dumps(manifest, indent=1, allow_nan=False)
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        # With no dates, one run always gives the same bytes.
        for name, data in ({MANIFEST: text.encode()} | files).items():
            archive.writestr(zipfile.ZipInfo(name), data)
    return buffer.getvalue()


def decode_run(data: bytes, name: str) -> tuple[Run, int | None]:
    """The description, and the sample's spins unless it is the whole run. It checks every byte."""
    manifest, files = _unpack(data, name)
    tables = {
        entry["mode"]: PrizeTable(
            **_arrays(_decode_table(files, f"prize-table-{number}")), spins=entry["spins"]
        )
        for number, entry in enumerate(manifest["prize_tables"])
    }
    run = replace(rebuild(Run, manifest["run"]), tables=tables)
    sample = manifest.get("statistics", {}).get("sample", {"cutoff": EVERY_HASH})
    return run, None if sample["cutoff"] == EVERY_HASH else sample["most_steps"] * run.step_spins


def decode_statistics(data: bytes, name: str) -> Statistics | None:
    manifest, files = _unpack(data, name)
    if "statistics" not in manifest:
        return None
    stored = manifest["statistics"]
    tables = {
        table: _load_crosstab(_decode_table(files, f"sums-{number}"))
        for number, table in enumerate(stored["sums"]["tables"])
    }
    sequences = _decode_table(files, "sequences")
    sample, opening, extremes = (
        _load_block(files, part) for part in ("sample", "opening", "extremes")
    )
    return Statistics(
        sums=Sums(**stored["sums"] | {"tables": tables}),
        digests=Digests(**_arrays(_decode_table(files, "digests")), **stored["digests"]),
        sequences=SequenceHashes(
            **_arrays(sequences.drop_columns("ids")),
            ids=sequences["ids"].combine_chunks(),
            **stored["sequences"],
        ),
        sample=Sample((sample,), **stored["sample"]),
        opening=opening,
        extremes=extremes,
        columns=_load_columns(files, stored["columns"]) if "columns" in stored else None,
    )


def _unpack(data: bytes, name: str) -> tuple[dict[str, Any], dict[str, bytes]]:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            manifest = json.loads(archive.read(MANIFEST))
            if manifest["format"] > FORMAT:
                raise InputError(
                    f"{name} is a profile of format {manifest['format']}, from gia-dist "
                    f"{manifest['version']}. Upgrade gia-dist to read it."
                )
            files = {member: archive.read(member) for member in manifest["sha256"]}
        for member, digest in manifest["sha256"].items():
            if hashlib.sha256(files[member]).hexdigest() != digest:
                raise ValueError(f"{member} does not match its digest")
    except InputError:
        raise
    # zipfile raises nearly every kind of error for damaged bytes.
    except Exception as error:
        raise InputError(
            f"{name} is damaged, or is not a profile ({str(error)[:100]}). Copy it again, or make "
            "it again with `gia profile`."
        ) from None
    return manifest, files


def _store_statistics(statistics: Statistics, members: Members) -> dict[str, Any]:
    sums, digests, sequences = statistics.sums, statistics.digests, statistics.sequences
    for number, table in enumerate(sums.tables.values()):
        members[f"sums-{number}"] = _store_lists(table.axes | {"values": table.values.ravel()})
    members["digests"] = pa.table(
        {name: getattr(digests, name) for name in ("results", "steps", "units")}
    )
    order = np.lexsort((sequences.ranks, sequences.keys))
    members["sequences"] = pa.table(
        {name: getattr(sequences, name) for name in ("hashes", "ranks", "keys", "ids")}
    ).take(order)
    blocks = {
        "sample": statistics.sample.block,
        "opening": statistics.opening,
        "extremes": statistics.extremes,
    }
    for name, block in blocks.items():
        members |= _store_block(name, block)
    stored = {
        "sums": plain(replace(sums, tables={})) | {"tables": list(sums.tables)},
        "digests": {"stakes": digests.stakes, "nameless": digests.nameless},
        "sequences": {"cutoff": sequences.cutoff},
        "sample": {"cutoff": statistics.sample.cutoff, "most_steps": statistics.sample.most_steps},
    }
    if statistics.columns:
        stored["columns"] = _store_columns(statistics.columns, members)
    return stored


def _store_lists(arrays: dict[str, Any]) -> pa.Table:
    """One row, with each array as a list."""
    lists = [pa.LargeListArray.from_arrays([0, len(own)], pa.array(own)) for own in arrays.values()]
    return pa.table(lists, list(arrays))


def _store_columns(columns: ColumnStatistics, members: Members) -> dict[str, Any]:
    sample, logged = columns.sample, columns.sample.block.logged
    assert logged is not None
    members |= _store_block("columns", sample.block)
    members["columns-totals"] = pa.table([*columns.totals.T, columns.staked], list(_TOTALS))
    members["columns-codes"] = pa.table(
        {str(number): own.codes for number, own in enumerate(logged.columns.values())}
    )
    entries = []
    for number, (slot, column) in enumerate(logged.columns.items()):
        arrays: dict[str, Any] = {"keys": column.keys}
        entry: dict[str, Any] = {"name": slot[0], "place": slot[1]}
        if counts := columns.counts.get(slot):
            entry["level"] = counts.level
            arrays |= counts.table.axes | {"values": counts.table.values.ravel()}
            arrays |= {"sums": counts.sums, "label_keys": np.array(list(counts.labels), float)}
            arrays["labels"] = pa.array(counts.labels.values(), pa.string())
        members[f"column-{number}"] = _store_lists(arrays)
        entries.append(entry)
    about = {"cutoff": sample.cutoff, "most_steps": sample.most_steps}
    return {"entries": entries, "unread": columns.unread, "sample": about}


def _load_columns(files: dict[str, bytes], stored: dict[str, Any]) -> ColumnStatistics:
    codes, totals = (_arrays(_decode_table(files, f"columns-{own}")) for own in ("codes", "totals"))
    counts, columns = {}, {}
    for number, entry in enumerate(stored["entries"]):
        slot, table = (entry["name"], entry["place"]), _decode_table(files, f"column-{number}")
        own, labels = {name: table[name][0].values for name in table.column_names}, {}
        if "level" in entry:
            labels = dict(
                zip(own["label_keys"].to_pylist(), own["labels"].to_pylist(), strict=True)
            )
            crosstab = _load_crosstab(table.select(["group", "value", "sum", "values"]))
            counts[slot] = ValueCounts(crosstab, entry["level"], own["sums"].to_numpy(), labels)
        columns[slot] = Column(codes[str(number)], own["keys"].to_numpy(), labels)
    block, unread = _load_block(files, "columns"), stored["unread"]
    block = replace(block, logged=LoggedColumns(len(block.net), columns, unread))
    steps, wins, staked = (totals[name] for name in _TOTALS)
    sample = Sample((block,), **stored["sample"])
    return ColumnStatistics(counts, np.column_stack([steps, wins]), staked, sample, unread)


def _store_block(name: str, block: Block) -> Members:
    units = {"ids": block.ids, "codes": block.codes, "starts": block.starts, "steps": block.lengths}
    # A whole session's key follows from its code, so this is 0 for most units.
    units |= {"key_masks": block.keys ^ mix(block.codes), "clusters": block.clusters}
    steps = {column: getattr(block, column) for column in BY_STEP if column != "logged"}
    return {
        f"{name}-{part}": pa.table({key: own for key, own in columns.items() if own is not None})
        for part, columns in (("units", units), ("steps", steps))
    }


def _load_block(files: dict[str, bytes], name: str) -> Block:
    table = _decode_table(files, f"{name}-units")
    units, steps = (
        _arrays(table.drop_columns("ids")),
        _arrays(_decode_table(files, f"{name}-steps")),
    )
    keys, offsets = units.pop("key_masks") ^ mix(units["codes"]), offsets_of(units.pop("steps"))
    return Block(ids=table["ids"].combine_chunks(), keys=keys, offsets=offsets, **units, **steps)


def _load_crosstab(table: pa.Table) -> Crosstab:
    columns = {name: table[name][0].values for name in table.column_names}
    values = columns.pop("values").to_numpy()
    axes = {
        name: np.array(keys.to_pylist()) if pa.types.is_string(keys.type) else keys.to_numpy()
        for name, keys in columns.items()
    }
    return Crosstab(axes, values.reshape([len(keys) for keys in axes.values()]))


def _arrays(table: pa.Table) -> dict[str, Any]:
    """NumPy's arrays, but for labels, which stay Arrow's."""
    columns = {name: table[name].combine_chunks() for name in table.column_names}
    return {
        name: own
        if pa.types.is_dictionary(own.type)
        else own.to_numpy(zero_copy_only=False, writable=True)
        for name, own in columns.items()
    }


def _encode_table(table: pa.Table) -> bytes:
    rising = [f.name for f in table.schema if f.name in _RISING and pa.types.is_integer(f.type)]
    sink = pa.BufferOutputStream()
    pq.write_table(
        table,
        sink,
        compression="zstd",
        row_group_size=max(len(table), 1),
        use_dictionary=[name for name in table.column_names if name not in rising]
        if rising
        else True,
        column_encoding=dict.fromkeys(rising, "DELTA_BINARY_PACKED") or None,
        dictionary_pagesize_limit=1 << 24,
    )
    return sink.getvalue().to_pybytes()


def _decode_table(files: dict[str, bytes], name: str) -> pa.Table:
    return pq.ParquetFile(pa.BufferReader(files[f"{name}.parquet"])).read(use_threads=False)
