"""A paper's claim, the evidence, and the rules that turn evidence into a verdict."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import pandas as pd

from plc._wording import count, listing
from plc.reports.document import Cell, Table
from plc.reports.wording import capital

HOLDS = "holds"
FAILS = "does not hold"
UNDECIDED = "undecided"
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


def verdict_sentences(claims: Sequence[Claim]) -> Iterator[str]:
    held, failed, undecided = (
        [claim.claim for claim in claims if claim.verdict == kind]
        for kind in (HOLDS, FAILS, UNDECIDED)
    )
    yield (
        f"Of {count(len(claims), 'claim')} checked, {_with_verb(held, 'holds', 'hold')}, "
        f"{_with_verb(failed, 'does', 'do')} not, and {_with_verb(undecided, 'is', 'are')} "
        "undecided."
    )
    if held:
        yield f"It holds {_clauses(held, 'that', 'and')}."
    if failed:
        yield f"It does not hold {_clauses(failed, 'that', 'or')}."
    if undecided:
        yield f"It is undecided {_clauses(undecided, 'whether', 'or')}."


def _with_verb(claims: Sequence[str], singular: str, plural: str) -> str:
    return f"{len(claims)} {singular if len(claims) == 1 else plural}"


def _clauses(claims: Sequence[str], link: str, conjunction: str) -> str:
    """Claims that differ only in their last word are merged."""
    endings = defaultdict(list)
    for claim in claims:
        stem, _, ending = claim.rpartition(" ")
        endings[stem].append(ending)
    *first, last = (f"{link} {stem} {listing(ends, conjunction)}" for stem, ends in endings.items())
    return f"{', '.join(first)}, {conjunction} {last}" if first else last
