"""Any text as LaTeX source that prints that text."""

import re
import unicodedata

from plc.reports.wording import wrap

# A character that the document cannot set appears as its code point, instead of ending the run.
UNICODE_MACRO = (
    r"\providecommand{\plcchar}[2]{\ifnum0\ifdefined\Umathchar\iffontchar\font"
    r'"#2 1\fi\else\ifcsname u8:\detokenize{#1}\endcsname1\fi\fi>0 #1\else'
    r"\protect\scalebox{0.5}[0.8]{[#2]}\fi}"
)

GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi - pi rho varsigma "
    "sigma tau upsilon phi chi psi omega"
)
MATH = {
    **{chr(ord("α") + i): rf"\{name}" for i, name in enumerate(GREEK.split()) if name != "-"},
    **{"±": r"\pm", "•": r"\bullet", "◦": r"\circ", "†": r"\dagger", "×": r"\times", "−": "-"},
    **{"≤": r"\leq", "≥": r"\geq", "·": r"\cdot", "<": "<", ">": ">"},
}
ESCAPES = {
    **{char: rf"\{char}" for char in "#$%&_{}"},
    **{char: rf"\ensuremath{{{{{math}}}}}" for char, math in MATH.items()},
    **{char: f"{{{char}}}" for char in "[]*"},  # else an argument of the \\ before them
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    '"': "''",
    "–": "--",
    "’": "'",
}
SPECIAL = re.compile(rf"[^ -~]|[{re.escape(''.join(ESCAPES))}]|([-,])(?=\1)")


def escape(text: str) -> str:
    return SPECIAL.sub(_replacement, unicodedata.normalize("NFC", re.sub(r"\s+", " ", text)))


def _replacement(match: re.Match[str]) -> str:
    char = match[0]
    if char in ESCAPES:
        return ESCAPES[char]
    if not char.isprintable():
        return ""
    if char.isascii():  # half of a ligature
        return char + r"\kern0pt"
    return char if "À" <= char <= "ÿ" else rf"\plcchar{{{char}}}{{{ord(char):04X}}}"


def running(text: str) -> str:
    """Escaped text in which a long name may break."""
    pieces = re.split(r"(\S{18,})", text)
    return "".join(
        r"\allowbreak{}".join(map(escape, wrap(piece, 10))) if i % 2 else escape(piece)
        for i, piece in enumerate(pieces)
    ).replace(" = ", "~=~")


def standalone(source: str) -> str:
    """A file's source, after the definition that its escaped text may need."""
    return f"{UNICODE_MACRO}%\n{source}\n" if r"\plcchar" in source else f"{source}\n"
