import msgspec
from hypothesis import given
from hypothesis import strategies as st

from metar.training.accounting import Group, account
from metar.training.skipping import History, refills


def play(history, rights, draws):
    drawn = []
    for _ in range(draws):
        drawn.append(riddle := history.draw())
        history.record(riddle, rights[riddle], 8)
    return drawn


def test_spent_riddles_are_seldom_drawn_and_come_back_when_the_model_changes():
    rights = [0] * 40 + [8] * 40 + [4] * 20
    history = History.start(0, [None] * 100)
    play(history, rights, 500)
    later = play(history, rights, 30_000)
    assert sum(rights[riddle] == 4 for riddle in later) > 0.8 * len(later)  # not 0.2
    assert len(set(later)) == 100
    rights[:20], rights[80:] = [4] * 20, [8] * 20
    play(history, rights, 1000)
    assert sum(riddle < 20 for riddle in play(history, rights, 1000)) > 750


def test_the_solvers_pass_rate_speaks_for_riddles_that_were_never_drawn():
    pass_rates, rights = [0.17, 0.5] * 500, [0, 4] * 500
    blind, informed = (
        play(History.start(0, rates), rights, 400) for rates in ([None] * 1000, pass_rates)
    )
    assert sum(riddle % 2 for riddle in blind) < 280 < 320 < sum(riddle % 2 for riddle in informed)


@given(st.lists(st.integers(0, 8), min_size=1, max_size=30), st.integers(0, 99), st.integers(0, 50))
def test_a_saved_history_goes_on_as_if_never_stopped(rights, seed, before):
    history = History.start(seed, [0.5] * len(rights))
    play(history, rights, before)
    restored = msgspec.json.decode(msgspec.json.encode(history), type=History)
    assert play(restored, rights, 20) == play(history, rights, 20)


@given(st.integers(1, 256), st.integers(0, 512), st.floats(0, 1))
def test_enough_is_always_in_flight_to_fill_the_batch(missing, in_flight, share):
    assert missing <= in_flight + refills(missing, in_flight, share) <= max(in_flight, 4 * missing)


def test_every_rollout_has_one_fate():
    groups = {
        "a": Group(4, 1, 1, 10),
        "b": Group(4, 4, 4, 20),
        "c": Group(4, 0, 0, 30),
        "d": Group(4, 3, 3, 40),
    }
    counts = account(groups, trained={"a"})
    assert [
        counts[f"{kind}_tokens"] for kind in ("trained", "all_right", "all_wrong", "surplus")
    ] == [10, 20, 30, 40]
    assert (counts["rollouts"], counts["surplus_rollouts"], counts["accuracy"]) == (16, 4, 0.5)
