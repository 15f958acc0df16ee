from metar import progress
from metar.progress import Progress


def play(monkeypatch):
    clock = iter([0, 1, 15, 30]).__next__
    with monkeypatch.context() as patch:
        patch.setattr(progress, "time", type("Clock", (), {"monotonic": clock}))
        bar = Progress("Round 0", 100, "answers", note=lambda: "$1.50")
        for amount in (5, 5, 30):
            bar.advance(amount)


def test_a_log_gets_a_plain_line_now_and_then(monkeypatch, caplog, capsys):
    caplog.set_level("INFO")
    play(monkeypatch)
    assert caplog.messages == [
        "Round 0: [#.........] 10 of 100 answers, $1.50",
        "Round 0: [####......] 40 of 100 answers, 0:00:30 left, $1.50",
    ]
    assert capsys.readouterr().err == ""


def test_a_terminal_gets_one_line_drawn_again(monkeypatch, capsys):
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    play(monkeypatch)
    drawn = capsys.readouterr().err
    assert (drawn.count("Round 0"), drawn.count("\n")) == (3, 0)


def test_a_batch_is_counted_whole_before_it_is_shown(monkeypatch, caplog):
    caplog.set_level("INFO")
    clock = iter([0, 60, 60, 61]).__next__
    monkeypatch.setattr(progress, "time", type("Clock", (), {"monotonic": clock}))
    bar = Progress("tiny", 100, "replies")
    bar.hold()
    bar.advance(1)
    bar.advance(49)
    assert caplog.messages == ["tiny: [#####.....] 50 of 100 replies"]
