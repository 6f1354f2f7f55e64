"""How `weft decode` meets pipes, files and terminals."""

import json
import os
import pty
import signal
import subprocess
import tty

import pytest

from support import tiny_models
from support.audio import melody, write_wav
from support.cli import PROGRAM, SOURCE_DIR, weft

EXAMPLE = SOURCE_DIR / "examples/g2p"
WORDS = {"world": "W ER L D", "weaving": "W IY V IH NG", "": ""}
ANSWERS = json.loads((tiny_models.FIXTURES / "answers.json").read_text())
LIMIT = "--max-new-tokens=12"


def on_terminal(stream: str, *arguments: object, **others) -> str:
    """What the command writes to a terminal that is its "stdout" or its "stderr"."""
    ours, theirs = pty.openpty()
    tty.setraw(theirs)
    command = [PROGRAM, "decode", *map(str, arguments)]
    streams = {"stdout": subprocess.DEVNULL, "stdin": subprocess.DEVNULL, stream: theirs} | others
    written = b""
    with subprocess.Popen(command, **streams) as process, os.fdopen(ours, "rb", 0) as terminal:
        os.close(theirs)
        with pytest.raises(OSError, match="Input/output"):  # how a terminal ends
            while True:
                written += terminal.read(4096)
    assert process.returncode == 0
    return written.decode()


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_pipe_gets_each_answer_before_it_sends_the_next_line(end):
    with subprocess.Popen(
        [PROGRAM, "decode", EXAMPLE], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
    ) as process:
        process.stdin.write(f"world{end}wea".encode())
        assert process.stdout.readline() == b"W ER L D\n"
        process.stdin.write(f"ving{end}".encode())
        assert process.stdout.readline() == b"W IY V IH NG\n"
        process.stdin.close()
        assert process.stdout.read() == b""


@pytest.mark.parametrize("family", ["gpt2", "t5"])
def test_lines_in_batches_keep_their_order_and_their_blanks(family):
    expected = dict(zip(ANSWERS["texts"], ANSWERS[family]["greedy"], strict=True))
    lines = [*expected, "", " \t"] * 12
    result = weft(
        "decode", tiny_models.folder(family), "--output-ids", LIMIT, stdin="\n".join(lines)
    )
    assert result.stdout.splitlines() == [
        " ".join(map(str, expected[line][0]["tokens"])) if line.strip() else "" for line in lines
    ]


def test_a_line_that_fails_deep_in_a_batch_keeps_those_before_it():
    lines = ["a"] * 21 + ["z " * 200, "a"]
    result = weft("decode", tiny_models.folder("gpt2"), "--json", LIMIT, stdin="\n".join(lines))
    assert (result.returncode, len(result.stdout.splitlines())) == (1, 21)
    assert "line 22: " in result.stderr


def test_line_breaks_are_escaped_only_where_results_share_the_output():
    model = [tiny_models.folder("gpt2"), "--prefix", "x\ny\x1b", "--max-new-tokens=1"]
    assert weft("decode", *model, "a").stdout.startswith("x\ny\x1b")
    assert weft("decode", *model, stdin="a\n").stdout.startswith("x\\ny\x1b")
    assert on_terminal("stdout", *model, "a").startswith("x\ny\\x1b")


def test_a_terminal_gets_the_same_text():
    assert on_terminal("stdout", EXAMPLE, "world") == "W ER L D\n"
    assert on_terminal("stdout", EXAMPLE, *WORDS).splitlines() == [*WORDS.values()]


def test_a_terminal_gets_tokens_long_before_the_end():
    ours, theirs = pty.openpty()
    endless = ["--min-new-tokens=1000000", "--max-new-tokens=1000000", "--beams=1"]
    with subprocess.Popen(
        [PROGRAM, "decode", EXAMPLE, "world", *endless], stdout=theirs
    ) as process:
        os.close(theirs)
        start = os.read(ours, 1)
        process.kill()
    os.close(ours)
    assert (start, process.returncode) == (b"W", -signal.SIGKILL)


def test_many_lines_show_progress_only_on_a_terminal(tmp_path):
    path = tmp_path / "words.txt"
    path.write_text("world\n" * 20)
    with path.open() as lines:
        shown = on_terminal("stderr", EXAMPLE, "--set=batch_size=5", stdin=lines)
    assert [part for part in shown.split("\r") if part.strip()] == [
        "weft: line 1, 0%",
        "weft: line 6, 25%",
    ]
    assert shown.endswith(" \r")
    assert weft("decode", EXAMPLE, stdin=path.read_text()).stderr == ""


def test_a_long_recording_shows_progress(tmp_path):
    path = write_wav(tmp_path / "long.wav", melody(4, seed=1))
    shown = on_terminal("stderr", tiny_models.folder("whisper"), "--audio", path)
    parts = {part for part in shown.split("\r") if part.strip()}
    assert len(parts) > 2
    assert all(part.startswith("weft: recording 1 of 1, ") for part in parts)
