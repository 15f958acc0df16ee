"""The samplers' decisions, whatever the order in which groups finish."""

import itertools
import random

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.study import settings_with

from metar.training.accounting import Group, total
from metar.training.recipes import new_sampler
from metar.training.retries import Retries, Try
from metar.training.sampling import MAX_AGE

RUN = settings_with().training.runs[0].model_copy(update={"batch_size": 4})
TOKENS = 10  # of each group
RECIPES = st.sampled_from(["paper", "async", "fast"])
SEEDS = st.integers(0, 1000)


def sampler_for(recipe, on_gpus=True, **changes):
    return new_sampler(RUN.model_copy(update={"recipe": recipe, **changes}), on_gpus)


def outcome(sampler, number, seed):
    size = sampler.options.group_size
    right = random.Random(f"{seed}/{number}").choice([0, 0, 1, size])
    return Group(size, right, right, TOKENS)


def fill(sampler, riddles, seed, choose):
    """The step's batch and account. A group is paid for when it is drawn."""
    drawn = sampler.drawn
    while not (batch := sampler.batch()):
        for _ in range(sampler.wanted()):
            sampler.draw(riddles)
        assert len(sampler.in_flight) <= sampler.options.max_in_flight
        number = choose(sorted(sampler.in_flight))
        sampler.finish(number, outcome(sampler, number, seed))
    return batch, sampler.end_step(batch, TOKENS * (sampler.drawn - drawn))


@given(SEEDS, st.randoms(use_true_random=True), st.booleans())
def test_the_papers_batch_is_the_first_mixed_groups_drawn_and_not_the_first_done(
    seed, order, on_gpus
):
    sampler = sampler_for("paper", on_gpus)
    for _ in range(3):
        first = sampler.drawn
        batch, counts = fill(sampler, itertools.count(), seed, order.choice)
        mixed = (n for n in itertools.count(first) if outcome(sampler, n, seed).is_mixed)
        assert batch == list(itertools.islice(mixed, 4))
        fair = [outcome(sampler, n, seed) for n in range(first, batch[-1] + 1)]
        assert counts["accuracy"] == sum(group.right for group in fair) / (16 * len(fair))


def test_the_papers_step_does_not_wait_for_what_was_drawn_after_its_batch():
    sampler = sampler_for("paper")
    numbers = [sampler.draw(itertools.count())[0] for _ in range(sampler.wanted())]
    for number in (1, 2, 3, 4):
        sampler.finish(number, Group(16, 1, 1, 100))
    assert sampler.batch() is None  # the first, which is longer, may be mixed too
    sampler.finish(0, Group(16, 1, 1, 900))
    assert sampler.batch() == [0, 1, 2, 3]
    counts = sampler.end_step([0, 1, 2, 3], generated_tokens=2000)
    assert [counts[f"{kind}_tokens"] for kind in ("trained", "surplus", "aborted")] == [
        1200,
        100,
        700,
    ]
    assert counts["aborted_rollouts"] == 16 * (len(numbers) - 5) > 0


@given(RECIPES, SEEDS, st.randoms(use_true_random=True), st.booleans())
def test_every_rollout_and_token_is_counted_once(recipe, seed, order, drops):
    sampler, riddles = sampler_for(recipe, dynamic_sampling=drops), itertools.cycle(range(7))
    batches, steps = zip(
        *(fill(sampler, riddles, seed, order.choice) for _ in range(6)), strict=True
    )
    trained = [number for batch in batches for number in batch]
    assert len(set(trained)) == 6 * 4
    assert not drops or all(outcome(sampler, number, seed).is_mixed for number in trained)
    held = len(sampler.in_flight) + len(sampler.finished)
    settled = sampler.drawn - held
    assert sum(total(step, "rollouts") for step in steps) == sampler.options.group_size * settled
    assert sum(total(step, "tokens") for step in steps) == TOKENS * settled
    assert steps[-1]["carried_tokens"] == TOKENS * held


@pytest.mark.parametrize("recipe", ["async", "fast"])
def test_a_long_group_is_waited_for_when_it_is_old_and_is_then_trained_on(recipe):
    sampler = sampler_for(recipe, dynamic_sampling=False)
    batches = [fill(sampler, itertools.count(), 0, max)[0] for _ in range(MAX_AGE)]
    assert [0 in batch for batch in batches] == [False] * (MAX_AGE - 1) + [True]


@given(RECIPES, SEEDS)
def test_a_sampler_that_was_saved_goes_on_as_it_would_have(recipe, seed):
    sampler, riddles = sampler_for(recipe), itertools.cycle(range(7))
    for _ in range(4):
        fill(sampler, riddles, seed, min)
    saved = msgspec.json.decode(msgspec.json.encode(sampler), type=type(sampler))
    first, second = (fill(each, itertools.cycle(range(7)), seed, min) for each in (sampler, saved))
    assert (first, sampler) == (second, saved)


def test_a_restart_counts_the_responses_that_it_loses_as_aborted():
    sampler, mixed = sampler_for("async"), Group(16, 1, 1, 100)
    for number in [sampler.draw(itertools.count())[0] for _ in range(sampler.wanted())][:5]:
        sampler.finish(number, mixed)
    assert sampler.end_step(sampler.batch(), generated_tokens=730)["carried_tokens"] == 330
    sampler.restart({5: mixed})  # it finished while the step was being saved
    for number in (6, 7):
        sampler.finish(number, mixed)
    counts = sampler.end_step(sampler.batch(), generated_tokens=200)
    assert (counts["aborted_rollouts"], counts["aborted_tokens"]) == (2 * 16, 130)
    assert (counts["trained_tokens"], counts["carried_tokens"]) == (400, 0)


@pytest.mark.parametrize("recipe", ["paper", "async", "fast"])
@pytest.mark.parametrize("is_right", [False, True])
def test_a_step_that_cannot_fill_its_batch_is_bounded(recipe, is_right):
    sampler, riddles = sampler_for(recipe, max_batches_per_step=5), itertools.cycle(range(7))
    size = sampler.options.group_size
    while not sampler.is_starved():
        for _ in range(sampler.wanted()):
            sampler.draw(riddles)
        sampler.finish(min(sampler.in_flight), Group(size, *[size * is_right] * 2, TOKENS))
    assert size * len(sampler.finished) == 5 * 4 * 16


def test_a_riddle_that_fails_is_tried_four_times_and_then_rests_ever_longer():
    retries, passes, tried_in = Retries(), [], []

    def riddles():
        for number in itertools.count():
            passes.append(number)
            yield from (0, 1)

    source, easy = riddles(), 0
    while len(passes) < 30:
        tried = retries.choose(source)
        retries.record(tried, is_solved=tried.riddle == 1)
        tried_in += [passes[-1]] * (tried.riddle == 0)
        easy += tried.riddle
    assert tried_in == [number for number in (0, 2, 5, 10, 19, 28) for _ in range(4)]
    assert easy == 30
    retries.record(Try(0), is_solved=True)
    assert retries == Retries()
