"""What a column's name says about it."""

import re
from functools import lru_cache

# Whoever is measured more than once. Nothing else is meant by these words.
_PERSON = r"patient|pat|pt|participant|subject|subj|usubj|person|proband|paciente|respondent"
# These may own several rows too, but may also be ordinary features.
_OWNER = (
    r"user|customer|cust|client|student|speaker|writer|author|donor|animal|mouse|rat|individual"
    r"|child|family|household|member|employee|case|sample|specimen|session|account|device|name"
)
_OTHER_ENTITY = r"passenger|record|row|order|item|product|transaction|visit|encounter|image|study"
_NUMBERED = r"id|ids|no|nr|nbr|num|number|code|key|name|identifier"

_IS_PERSON = re.compile(
    rf"(.* )?({_PERSON}) ?({_NUMBERED})|(id|no|nr) ?({_PERSON})"
    r"|patient|participant|subject|subj|person|proband|paciente|respondent|mrn|pid"
)
_IS_OWNER = re.compile(rf"({_OWNER}) ?({_NUMBERED})?")
_IS_IDENTIFIER = re.compile(
    rf"(.* )?(id|uuid|guid|identifier)|id .*|({_PERSON}|{_OWNER}|{_OTHER_ENTITY})id"
)
_IS_COUNTER = re.compile(r"(.* )?(no|nr|nbr|number|code|key|index|idx|row|serial|accession)")
_IS_INDEX = re.compile(r"unnamed (1|0( \d)?)|index|idx|level 0|index level \d|row ?names?")
_IS_DATE = re.compile(r"(.* )?(date|datetime|timestamp|dob|datum|fecha)|date( of)? .*")
_MAY_BE_DATE = re.compile(
    r".*(date|time|stamp|datum|fecha|epoch).*|(.* )?(day|dt|ts|at|on|when|visit|month|period)"
    r"|created|updated|admitted|recorded|collected|seen|born|start|end"
)
_IS_SPAN = re.compile(r".*\b(since|to|from|until|days|diff|delta|year|month|weekday|hour|day)\b.*")

_LABEL = r"class|label|target|outcome|y"
_LIKE_LABEL = (
    r"classes|labels|result|response|diagnosis|survived|survival|died|death|dead|churn|churned"
    r"|exited|attrition|fraud|spam|species|disease|malignant|readmitted|approved|decision|status"
    r"|category|defaulted|transported|truth|klasse|classe|clase|resultado|diagnose|diagnostico"
)
_IS_LABEL = re.compile(_LABEL)
_IS_LIKE_LABEL = re.compile(
    rf"((is|has) )?({_LABEL}|{_LIKE_LABEL})|.* (label|target)|(class|target) (label|name|variable)"
)
_HAS_LABEL_WORD = re.compile(rf".*\b({_LABEL}|{_LIKE_LABEL}|default|quality|grade|risk|type)\b.*")
_IS_SPLIT = re.compile(r"(cv |k ?)?fold( id)?|split|partition|(sub)?set|train test|is (train|test)")


@lru_cache(maxsize=256)
def _words(name: str) -> str:
    """A name as words in lower case: "PatientID" and "patient_id" are both "patient id"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return " ".join(re.findall(r"[^\W_]+", spaced.casefold()))


def is_person(name: str) -> bool:
    return bool(_IS_PERSON.fullmatch(_words(name)))


def is_owner(name: str) -> bool:
    return bool(_IS_OWNER.fullmatch(_words(name)))


def is_identifier(name: str) -> bool:
    return bool(_IS_IDENTIFIER.fullmatch(_words(name)))


def is_counter(name: str) -> bool:
    """Such a column identifies rows if its values differ, and is a feature if they repeat."""
    return bool(_IS_COUNTER.fullmatch(_words(name))) or is_owner(name)


def is_index(name: str) -> bool:
    """The names under which pandas and R save a table's index."""
    return name == "#" or bool(_IS_INDEX.fullmatch(_words(name)))


def is_date(name: str) -> bool:
    return bool(_IS_DATE.fullmatch(_words(name))) and not _IS_SPAN.fullmatch(_words(name))


def may_be_date(name: str) -> bool:
    return bool(_MAY_BE_DATE.fullmatch(_words(name))) or is_date(name)


def is_label(name: str) -> bool:
    return bool(_IS_LABEL.fullmatch(_words(name)))


def is_like_label(name: str) -> bool:
    return bool(_IS_LIKE_LABEL.fullmatch(_words(name)))


def has_label_word(name: str) -> bool:
    return bool(_HAS_LABEL_WORD.fullmatch(_words(name)))


def is_split(name: str) -> bool:
    return bool(_IS_SPLIT.fullmatch(_words(name)))
