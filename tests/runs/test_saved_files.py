"""Files as people save them give the clean file's units, or a message that names the cause."""

import re

import pytest

from gia_dist.errors import InputError
from tests.runs.logs import contents, read, rounds_log, saved, sessions_of, thesis_log

CLEAN = {
    "rounds": rounds_log(0, 8).drop(columns="mode").to_csv(index=False),
    "thesis": thesis_log(0, 8).to_csv(index=False),
    "stake": "".join(f"{number},1,{number % 7 * 10}\n" for number in range(100)),
}

VARIANTS = {
    "byte-order mark": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "no last line end": str.rstrip,
    "semicolons and decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "tabs": lambda text: text.replace(",", "\t"),
    "quotes": lambda text: re.sub(r"[^,\n]+", r'"\g<0>"', text),
    "quoted decimal commas": lambda text: re.sub(r"(\d+)\.(\d+)", r'"\1,\2"', text),
    "padding": lambda text: text.replace(",", " , "),
    "no-break spaces": lambda text: re.sub(r"[^,\n]+", "\u00a0\\g<0>\u00a0", text),
    "capitals": str.upper,
    "empty rows": lambda text: text.replace("\n3,", "\n\n  \n,,\n3,") + ",,,\n\n",
    "title": lambda text: "Payout report\nSeed,7\n\n" + text,
    "spreadsheet": lambda text: "sep=;\r\n" + text.replace(",", ";").replace("\n", ";;\r\n"),
    "negatives in brackets": lambda text: re.sub(r"-(\d+)", r"(\1)", text),
    "trailing minus signs": lambda text: re.sub(r"-(\d+)", r"\1-", text),
    "minus signs": lambda text: text.replace("-", "\u2212"),
}


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("layout", CLEAN)
def test_a_variant_reads_as_the_clean_file_does(layout, variant, tmp_path):
    _, clean = read(saved(tmp_path, CLEAN[layout], "clean.csv"))
    run, block = read(saved(tmp_path, VARIANTS[variant](CLEAN[layout])), block_spins=60)
    assert run.reading.layout == layout
    assert contents(block) == contents(clean)


def test_nothing_is_skipped_without_a_word(tmp_path):
    run, _ = read(saved(tmp_path, "My run\nstake,win\n1,0\n\n,\n1,2\n"))
    assert re.fullmatch(r"Skipped 1 line above .*'My run'\.", run.reading.notes[0])
    assert run.reading.notes[1:] == ["Skipped 2 empty rows."]


@pytest.mark.parametrize(
    ("text", "wins"),
    [
        ("stake;win\n1;1.234,5\n1;2.000\n", [1234.5, 2000]),
        ("stake;win\n1;1 234,5\n1;2,000\n", [1234.5, 2]),
        ('stake,win\n1,"1,234.5"\n1,"2,000"\n', [1234.5, 2000]),
        ("stake;win\n1;0.125\n1;2.125\n", [0.125, 2.125]),
        ("stake,win\n1,2.125\n1,2.00E+03\n", [2.125, 2000]),
    ],
)
def test_one_clear_value_settles_the_decimal_mark(text, wins, tmp_path):
    assert (read(saved(tmp_path, text))[1].net + 1).tolist() == wins


@pytest.mark.parametrize("text", ["bet;win\n1;0\n1;1.234\n", 'bet,win\n1,0\n1,"1,234"\n'])
def test_an_ambiguous_mark_is_never_guessed(text, tmp_path):
    with pytest.raises(InputError, match=r"line 3: .*'1[.,]234'.*thousands or decimals"):
        read(saved(tmp_path, text))


@pytest.mark.parametrize("block_spins", [1, 3, 1000])
def test_line_breaks_inside_quotes(block_spins, tmp_path):
    rows = [f'{n // 9},1,{n},"a ""note""\n9,1,500,""\n\nover lines"\n' for n in range(40)]
    text = "session,stake,win,note\n" + "".join(rows) + '4,1,40,a 5" disk\n'
    _, block = read(saved(tmp_path, text), block_spins=block_spins)
    assert sorted(block.net + 1) == list(range(41))


def test_ids_are_text_and_need_not_be_utf8(tmp_path):
    names = [b"7", b"007", b"7.0", b"NA", b"-7", b"j\xe9", b"j\xe8", "é".encode(), b"9" * 30]
    run, block = read(saved(tmp_path, b"player,net\n" + b"".join(n + b",-1\n" for n in names * 2)))
    assert run.sessions == len(sessions_of(block)) == len(names)


def test_json_values_may_change_type(tmp_path):
    lines = ['{"session": 7, "bet": 1, "win": 0}'] * 60 + [
        '{"win": "2.5", "bet": 1, "session": "7"}'
    ]
    _, block = read(saved(tmp_path, "\n".join(lines), "run.jsonl"))
    assert sessions_of(block) == {"7": [-1] * 60 + [1.5]}
