"""What a round is worth: the price of a kept riddle, had the study stopped after each."""

import polars as pl

from metar.config import Settings
from metar.riddles import judge
from metar.riddles.outcome import Outcome


def worth_of_rounds(settings: Settings, trials: pl.DataFrame, ledger: pl.DataFrame) -> pl.DataFrame:
    """A row for each value of `max_rounds`.

    The ledger has the calls of every study on its cache. So calls are counted from this study's
    trials, each at the mean price of its stage and model. A call with no price makes the sum null.
    """
    prices = ledger.group_by("stage", "model").agg(price=pl.sum("usd") / pl.sum("calls"))
    calls = _calls(settings, trials).join(prices.fill_nan(None), ["stage", "model"], "left")
    spent = calls.group_by("round").agg(
        pl.sum("calls"),
        usd=pl.when(~pl.col("price").has_nulls()).then(pl.col("price").dot("calls")),
    )
    passes = pl.col("outcome") == Outcome.PASS
    rounds = trials.group_by("round").agg(tried=pl.len(), passed=passes.sum())
    kept, usd = pl.col("passed").cum_sum(), pl.col("usd").cum_sum()
    return (
        rounds.join(spent, "round")
        .sort("round")
        .select(
            (pl.col("round") + 1).alias("max_rounds"),
            "tried",
            "passed",
            kept=kept,
            calls_per_kept=pl.when(kept > 0).then(pl.col("calls").cum_sum() / kept),
            usd=pl.when(pl.col("usd").is_null().cum_sum() == 0).then(usd),
            usd_per_added=pl.when(pl.col("passed") > 0).then(pl.col("usd") / pl.col("passed")),
        )
        .with_columns(usd_per_kept=pl.when(pl.col("kept") > 0).then(pl.col("usd") / pl.col("kept")))
    )


def _calls(settings: Settings, trials: pl.DataFrame) -> pl.DataFrame:
    """Of each round, stage and model. Those that were made again for a missing tag are left out."""
    attempts, counts = pl.col("attempts"), []
    for (number,), played in trials.group_by("round"):
        judged = pl.col("outcome").is_in([Outcome.PASS, Outcome.LITERAL])
        verdicts = attempts.list.eval(pl.element().struct["accepted"]).list.drop_nulls()
        writing, solving, reviewing, judging = played.select(
            pl.len(),
            (attempts.list.len() > 0).sum().alias("solve"),
            (verdicts.list.len() > 0).sum().alias("review"),
            judged.sum().alias(judge.STAGE),
        ).row(0)
        by_stage = {"solve": solving, "review": reviewing, judge.STAGE: judging}
        counts += [
            (number, stage, model, by_stage.get(stage, writing))
            for stage, model in settings.riddles.roles(number)
        ]
    table = pl.DataFrame(counts, ["round", "stage", "model", "calls"], orient="row")
    return table.filter(pl.col("calls") > 0)
