"""A paper's claim, the evidence, and the rules that turn evidence into a verdict."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import pandas as pd

from plc.reports.document import Cell, Table
from plc.reports.wording import capital, count, listing

HOLDS, FAILS, UNDECIDED = "holds", "does not hold", "undecided"
NOT_RUN = "Not measured in this run."


@dataclass(frozen=True)
class Claim:
    claim: str
    published: str
    ours: str = NOT_RUN
    verdict: str = UNDECIDED


def verdict(holds: bool, fails: bool) -> str:
    return HOLDS if holds else FAILS if fails else UNDECIDED


def beats(test: Any, alpha: float) -> str:
    """The verdict on "A beats B", from a test's decision and posterior probabilities."""
    return verdict(test.decision > 0, test.decision < 0 or test.better < alpha)


def beats_rule(test: str, alpha: float) -> str:
    return (
        f"Beats: holds if the lead is significant ({test}). Does not hold if the method is "
        "significantly worse, or if the probability that it is better by more than the region of "
        f"equivalence is below {alpha:g}."
    )


def claims_table(claims: Sequence[Claim], scope: str) -> Table:
    data = pd.DataFrame(map(asdict, claims))
    data["claim"] = data["claim"].map(capital)
    shown = data.rename(columns=capital).set_index("Claim")
    shown["Verdict"] = [Cell(text, bold=True) for text in shown["Verdict"]]
    caption = f"The paper's claims against our results on {scope}."
    note = "A claim that meets neither of its rule's conditions is undecided."
    return Table("claims", caption, shown, data, note, prose=["Claim", *shown], numbered=False)


def tally(claims: Sequence[Claim]) -> Iterator[str]:
    """The verdicts as sentences. Claims that differ only in their last word are merged."""
    found = {v: [c.claim for c in claims if c.verdict == v] for v in (HOLDS, FAILS, UNDECIDED)}
    held, failed, open_ = map(len, found.values())
    yield (
        f"Of {count(len(claims), 'claim')} checked, {held} hold{'s' * (held == 1)}, {failed} "
        f"do{'es' * (failed == 1)} not, and {open_} {'is' if open_ == 1 else 'are'} undecided."
    )
    for opening, link, word, texts in zip(
        ("It holds", "It does not hold", "It is undecided"),
        ("that", "that", "whether"),
        ("and", "or", "or"),
        found.values(),
        strict=True,
    ):
        endings = defaultdict(list)
        for stem, _, ending in (text.rpartition(" ") for text in texts):
            endings[stem].append(ending)
        if clauses := [f"{link} {stem} {listing(ends, word)}" for stem, ends in endings.items()]:
            last = f", {word} {clauses.pop()}" if len(clauses) > 1 else ""
            yield f"{opening} {', '.join(clauses)}{last}."
