import pytest

from metar import progress
from metar.progress import Progress


@pytest.fixture
def clock(monkeypatch):
    now = [0]
    monkeypatch.setattr("tqdm.std.time", lambda: now[0])
    both = dict.fromkeys(["monotonic", "time"], lambda: now[0])
    monkeypatch.setattr(progress, "time", type("Clock", (), both))
    return now


def play(clock):
    with Progress("Round 0", 100, "answers", note=lambda: "$1.50") as bar:
        for clock[0], amount in ((1, 5), (15, 5), (30, 30)):
            bar.update(amount)


def test_a_log_gets_a_plain_line_now_and_then(clock, caplog, capsys):
    caplog.set_level("INFO")
    play(clock)
    assert [line.rpartition("| ")[2] for line in caplog.messages] == [
        "10 of 100 answers, 02:15 left, $1.50",
        "40 of 100 answers, 00:45 left, $1.50",
    ]
    assert capsys.readouterr().err == ""


def test_a_terminal_gets_one_line_drawn_again(clock, monkeypatch, capsys):
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    play(clock)
    drawn = capsys.readouterr().err
    assert (drawn.count("Round 0"), drawn.count("\n")) == (3, 0)


def test_a_batch_is_counted_whole_before_it_is_shown(clock, caplog):
    caplog.set_level("INFO")
    bar = Progress("tiny", 100, "replies")
    clock[0] = 60
    bar.hold()
    bar.update(1)
    clock[0] = 61
    bar.update(49)
    assert [line.rpartition("| ")[2][:17] for line in caplog.messages] == ["50 of 100 replies"]
