"""Telling a file's format from its first bytes, since names mislead."""

from dataclasses import replace

from gia_dist.errors import InputError
from gia_dist.runs.formats.header import plan_delimited
from gia_dist.runs.formats.jsonlines import plan_json
from gia_dist.runs.formats.parquet import plan_parquet
from gia_dist.runs.formats.piece import SourcePiece
from gia_dist.runs.formats.streams import Stream, detect_compression, open_file
from gia_dist.runs.formats.text import MAX_LINE_BYTES, TOO_LONG, Head, detect_newline
from gia_dist.runs.sources import File, explain_errors
from gia_dist.settings import Settings

HEAD_BYTES = 1 << 16

_FOREIGN = {
    b"PK\x03\x04": "a spreadsheet or a zip archive. Save it as CSV, or unpack it",
    b"\xd0\xcf\x11\xe0": "a spreadsheet. Save it as CSV",
    b"BZh9": "compressed with bzip2. Use gzip or zstd",
    b"\xfd7zXZ": "compressed with xz. Use gzip or zstd",
    b"PAR1": "compressed Parquet. Decompress it, as Parquet has its own compression",
}


def plan_file(file: File, number: int, settings: Settings) -> list[SourcePiece]:
    with explain_errors(file.name), open_file(file) as source:
        magic = source.read(4)
    if magic == b"PAR1":
        pieces = plan_parquet(file, settings)
    else:
        head = _head(file, detect_compression(magic))
        is_json = _is_json(head)
        first = plan_json(head, settings) if is_json else plan_delimited(head, settings)
        pieces = first.split(head, settings.block_spins)
    return [replace(piece, file_number=number) for piece in pieces]


def _head(file: File, compression: str | None) -> Head:
    with explain_errors(file.name):
        stream = Stream(file, compression)
        data = stream.read(HEAD_BYTES)
        _require_text(data, file.name)
        data += (rest := stream.read_through(detect_newline(data), MAX_LINE_BYTES))
        head = Head(file, compression, data, stream.has_ended())
        stream.close()
    if len(rest) > MAX_LINE_BYTES:
        line = data[: -len(rest)].count(head.newline) + 1
        raise InputError(f"{file.name}, line {line}: {TOO_LONG}")
    if not data[head.start :].strip():
        raise InputError(f"{file.name} is empty. Write or copy it again.")
    return head


def _require_text(data: bytes, name: str) -> None:
    for magic, kind in _FOREIGN.items():
        if data.startswith(magic):
            raise InputError(f"{name} is {kind}.")
    if b"\0" in data[:16] or data.count(b"\0") > max(len(data) // 500, 8):
        raise InputError(
            f"{name} is not UTF-8 text: it is UTF-16 or binary. Save it as CSV in UTF-8, as JSON "
            "Lines or as Parquet."
        )


def _is_json(head: Head) -> bool:
    text = head.data[head.start :].lstrip()
    if text.startswith(b"[") and text[1:].lstrip().startswith((b"{", b"[")):
        raise InputError(
            f"{head.file.name} is one JSON array. Write one object a line (JSON Lines), as "
            "`jq -c '.[]'` does."
        )
    return text.startswith(b"{")
