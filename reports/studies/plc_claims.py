"""The claims of Al-Ani and Atiya, and the rule for each verdict."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from plc._wording import count, listing
from plc.reports import published, statistics
from plc.reports.comparison import Comparison
from plc.reports.results import Results
from plc.reports.studies.claims import FAILS, UNDECIDED, Claim, beats, beats_rule, verdict
from plc.reports.wording import ordinal, p_equals, record, signed, significant

FIXED_K = published.NAMES["plc_fixed_k"]
# The paper's words have no figures, so these are our readings. The report prints them.
MUCH_FASTER = 10
HARDLY_FASTER = 2
FEW_SWEEPS = 10
MANY_SWEEPS = 20
STRAY_FITS = 0.05  # the share that may fail to converge before the claim does
SWEEPS_RULE = (
    f"Converges in a few sweeps: holds if every fit converges and the median is at most "
    f"{FEW_SWEEPS} sweeps. Does not hold if over {STRAY_FITS:.0%} of fits reach the limit, or the "
    f"median is above {MANY_SWEEPS}."
)


def rules(alpha: float) -> list[str]:
    return [
        beats_rule(
            "Wilcoxon's test across datasets, with Holm's correction over PLC's rivals", alpha
        )
        + " The gain in accuracy from a variable K is judged in the same way, as a single test.",
        f"Comparable: holds if the probability that PLC is worse is below {alpha:g}. Does not hold "
        f"if PLC is significantly worse, or that probability is above {1 - alpha:g}.",
        "Only GPCo is significantly better: holds if it is, and no other method is. Does not hold "
        "if another method is, or if the claim that GPCo beats PLC would not hold.",
        "Second by mean accuracy: holds if at most one of the six rivals has a higher mean, and "
        "otherwise does not.",
        f"Much faster: holds if PLC is faster on every dataset, and {MUCH_FASTER} times as fast in "
        f"geometric mean. Does not hold if that mean is below {HARDLY_FASTER}.",
        f"{SWEEPS_RULE} The study plc_ablation judges the iteration exactly as printed.",
        "A variable K raises J: holds if J is significantly higher than with a fixed K (Wilcoxon's "
        "test across datasets). Does not hold if it is significantly lower.",
        "A test across datasets decides nothing if there are too few for it to reach α.",
    ]


def claims(ours: Comparison, paper: Comparison, results: Results) -> Iterator[Claim]:
    """`ours` and `paper` compare PLC with its rivals on the same datasets."""
    for rival in "Parzen", "KNN", "KNNds", "SVM":
        yield _against(ours, paper, rival, "beats")
    for rival in "SVM", "GPC":
        yield _against(ours, paper, rival, "is comparable to")
    yield _only_gpco(ours, paper)
    yield _second(ours, paper)
    yield _faster(ours)
    held = results.settings_of("PLC").get("adapt_sweeps", "unknown") is not None
    text = "PLC converges in a few sweeps" + (" once K is held" if held else " as printed")
    yield converges(results.only(methods=["PLC"]).scores, text)
    yield from _variable_k(results, ours)


def _evidence(c: Comparison, rival: str) -> str:
    pair = c.versus.loc[rival]
    return (
        f"{signed(100 * pair.gain)} points, record {record(pair)}, {p_equals(pair.holm_p)}; "
        f"P(better) {pair.better:.2f}, P(worse) {pair.worse:.2f}."
    )


def _against(ours: Comparison, paper: Comparison, rival: str, relation: str) -> Claim:
    def judge(c: Comparison) -> str:
        pair = c.versus.loc[rival]
        if c.powerless:
            return UNDECIDED
        if relation == "beats":
            return beats(pair, c.alpha)
        worse = pair.decision < 0 or pair.worse > 1 - c.alpha
        return verdict(pair.worse < c.alpha, worse)

    claim = Claim(
        f"PLC {relation} {rival}", f"{_evidence(paper, rival)} By our rule: {judge(paper)}."
    )
    if rival not in ours.rivals:
        return claim
    return replace(claim, ours=_evidence(ours, rival), verdict=judge(ours))


def _only_gpco(ours: Comparison, paper: Comparison) -> Claim:
    def describe(c: Comparison) -> str:
        better = listing(c.versus.index[c.versus["decision"] < 0]) or "none"
        return (
            f"Significantly better: {better}. Against GPCo, {p_equals(c.versus['holm_p']['GPCo'])}."
        )

    claim = Claim("only GPCo is significantly better than PLC", describe(paper))
    if set(ours.methods) != set(paper.methods):
        return claim
    better = set(ours.versus.index[ours.versus["decision"] < 0])
    gpco = ours.versus.loc["GPCo"]
    reverse = pd.Series({"decision": -gpco.decision, "better": gpco.worse})
    fails = bool(better - {"GPCo"}) or beats(reverse, ours.alpha) == FAILS
    return replace(
        claim,
        ours=describe(ours),
        verdict=verdict(better == {"GPCo"}, fails and not ours.powerless),
    )


def _second(ours: Comparison, paper: Comparison) -> Claim:
    def place(means: pd.Series) -> int:
        return 1 + int((statistics.denoise(means - means["PLC"]) > 0).sum())

    def describe(c: Comparison) -> str:
        table = c.means.dropna()
        means = table.mean()
        text = f"{ordinal(place(means))} of {len(means)}, with {c.metric.show(means['PLC'])}"
        without = (table.sum() - table).apply(place, axis=1)
        if len(table) > 1 and without.max() > place(means):
            text += f"; {ordinal(without.max())} without {without.idxmax()}"
        return f"{text}."

    claim = Claim("PLC is second by mean accuracy", describe(paper))
    if set(ours.methods) != set(paper.methods):
        return claim
    holds = place(ours.ranking["mean"]) <= 2
    return replace(claim, ours=describe(ours), verdict=verdict(holds, not holds))


def speed_ups(c: Comparison) -> pd.DataFrame:
    """The CPU seconds of GPCo and PLC, and their ratio: ours and published, on shared datasets."""
    ours = c.grid.mean_of("seconds").reindex(columns=["GPCo", "PLC"])
    paper = published.table("plc_table4").pivot(
        index="dataset", columns="method", values="cpu_seconds"
    )
    paper = paper.reindex(ours.index).dropna()
    sides = {"ours": ours[ours > 0].reindex(paper.index), "published": paper}
    frames = {side: t.assign(Ratio=t["GPCo"] / t["PLC"]) for side, t in sides.items()}
    both = pd.concat(frames, axis=1)
    return both.dropna() if len(both.dropna()) else both


def _faster(ours: Comparison) -> Claim:
    ratios = speed_ups(ours).xs("Ratio", axis=1, level=1)
    means = np.exp(np.log(ratios).mean())

    def describe(side: str) -> str:
        low, mean, high = (
            significant(r, 2) for r in (ratios[side].min(), means[side], ratios[side].max())
        )
        return f"{mean} times as fast in geometric mean; from {low} to {high}."

    claim = Claim("PLC is much faster than GPCo", describe("published"))
    if ratios["ours"].isna().all():
        return claim
    holds = means["ours"] >= MUCH_FASTER and ratios["ours"].min() > 1
    return replace(
        claim, ours=describe("ours"), verdict=verdict(holds, means["ours"] < HARDLY_FASTER)
    )


def converges(cells: pd.DataFrame, text: str) -> Claim:
    claim = Claim(text, "Stated for a threshold of 0.01, without figures.")
    fits = cells.reindex(columns=["n_iter", "converged"]).dropna().astype(float)
    if fits.empty:
        return claim
    median = fits["n_iter"].median()
    stray = 1 - fits["converged"].mean()
    ours = (
        f"{fits['converged'].sum():.0f} of {count(len(fits), 'fit')} converged; the median is "
        f"{median:g} sweeps and the most {fits['n_iter'].max():g}."
    )
    holds = stray == 0 and median <= FEW_SWEEPS
    fails = stray > STRAY_FITS or median > MANY_SWEEPS
    return replace(claim, ours=ours, verdict=verdict(holds, fails))


def _variable_k(results: Results, ours: Comparison) -> Iterator[Claim]:
    accuracy = Claim("a variable K raises accuracy", "Implied, without figures.")
    objective = Claim("a variable K raises the objective J", "Stated, without figures.")
    c = Comparison(results.only(methods=["PLC", FIXED_K]), ours.settings)
    if c.planned and c.rivals and not c.powerless:
        judged = beats(c.versus.loc[FIXED_K], c.alpha)
        accuracy = replace(accuracy, ours=_evidence(c, FIXED_K), verdict=judged)
        means = c.grid.mean_of("objective").dropna()
        if len(gains := means["PLC"] - means[FIXED_K]):
            (p,) = statistics.wilcoxon([gains])
            (side,) = statistics.signed_rank_direction([gains])
            text = (
                f"Higher on {(gains > 0).sum()} of {count(len(gains), 'dataset')}, {p_equals(p)}; "
                f"{signed(gains.mean(), 3)} per row."
            )
            judged = verdict(p < c.alpha and side > 0, p < c.alpha and side < 0)
            objective = replace(objective, ours=text, verdict=judged)
    yield from (accuracy, objective)
