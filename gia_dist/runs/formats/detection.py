"""Telling a file's format from its first bytes, since names mislead."""

import codecs
import re
from dataclasses import replace

from gia_dist.errors import InputError
from gia_dist.runs.formats.header import HEADER_LINES, detect_delimited
from gia_dist.runs.formats.jsonlines import detect_json
from gia_dist.runs.formats.parquet import ParquetReader
from gia_dist.runs.formats.piece import FileReader
from gia_dist.runs.formats.streams import Encoding, Stream, detect_packing, open_file, open_stream
from gia_dist.runs.formats.text import MAX_LINE_BYTES, TOO_LONG, TextHead, detect_newline
from gia_dist.runs.formats.text_files import TextReader
from gia_dist.runs.schema.layouts import normalise_name
from gia_dist.runs.sources import File
from gia_dist.settings.reading import ReadingSettings

HEAD_BYTES = 1 << 16

_FOREIGN = {
    b"PK\x03\x04": "a compressed workbook or zip archive. Unpack it",
    b"\xd0\xcf\x11\xe0": "an old or encrypted spreadsheet. Save it as .xlsx or CSV",
    b"BZh9": "compressed with bzip2. Use gzip or zstd",
    b"\xfd7zXZ": "compressed with xz. Use gzip or zstd",
    b"PAR1": "compressed Parquet. Decompress it, as Parquet has its own compression",
}


def open_reader(file: File, settings: ReadingSettings) -> FileReader | None:
    """None for a file with nothing in it."""
    with file.guard():
        with open_file(file) as source:
            magic = source.read(4)
        reader = ParquetReader(file) if magic == b"PAR1" else _open_text(file, magic, settings)
    if reader is not None:
        stored = set(map(normalise_name, reader.header.names))
        keys = [key for key, _ in file.partitions if normalise_name(key) not in stored]
        reader.header = replace(reader.header, partitions=tuple(keys))
    return reader


def is_json_array(data: bytes) -> bool:
    text = data.removeprefix(codecs.BOM_UTF8).lstrip()
    return text.startswith(b"[") and text[1:].lstrip().startswith((b"{", b"[", b"]"))


def read_head(stream: Stream, name: str) -> bytes:
    """The first whole lines of a text."""
    data = stream.read(HEAD_BYTES)
    for magic, kind in _FOREIGN.items():
        if data.startswith(magic):
            raise InputError(f"{name} is {kind}.")
    if b"\0" in data[:16] or data.count(b"\0") > max(len(data) // 500, 8):
        raise InputError(
            f"{name} is not UTF-8 text: it is UTF-16 or binary. Save it as CSV in UTF-8, as JSON "
            "Lines or as Parquet."
        )
    rest = stream.read_through(newline := detect_newline(data), MAX_LINE_BYTES)
    if len(rest) > MAX_LINE_BYTES:
        raise InputError(f"{name}, line {data.count(newline) + 1}: {TOO_LONG}")
    return data + rest


def detect_text(data: bytes, name: str, settings: ReadingSettings) -> TextHead:
    """The parser and the columns of a text that starts with these whole lines."""
    start = len(codecs.BOM_UTF8) if data.startswith(codecs.BOM_UTF8) else 0
    if not data[start:].strip():
        raise InputError(
            f"{name} starts with more blank lines than the limit of {HEADER_LINES}. Remove them."
        )
    if re.match(rb'\s*+(\{|\[\s*+(["\[{]|[-.\d]++,))', data[start:]):
        return detect_json(data, start, name)
    return detect_delimited(data, start, name, settings)


def _open_text(file: File, magic: bytes, settings: ReadingSettings) -> TextReader | None:
    encoding = Encoding(detect_packing(magic))
    with open_stream(file, encoding) as stream:
        if is_json_array(stream.peek()):
            encoding = replace(encoding, is_array=True)
    with open_stream(file, encoding) as stream:
        data, is_whole = read_head(stream, file.name), not stream.peek()
    if is_whole and not data.removeprefix(codecs.BOM_UTF8).strip():
        return None
    return TextReader(file, encoding, detect_text(data, file.name, settings), data, is_whole)
