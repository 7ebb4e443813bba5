"""This module turns any text into LaTeX that prints it, and that compiles with no package."""

import re
import unicodedata

GREEK = dict(
    zip(
        "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ",
        "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau "
        "upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega".split(),
        strict=True,
    )
)
MATHS = GREEK | {
    "±": "pm",
    "×": "times",
    "≤": "leq",
    "≥": "geq",
    "↑": "uparrow",
    "↓": "downarrow",
    "†": "dagger",
}
COMMANDS = {
    "\\": "textbackslash",
    "~": "textasciitilde",
    "^": "textasciicircum",
    "<": "textless",
    ">": "textgreater",
    "|": "textbar",
    "–": "textendash",
    "—": "textemdash",
    "‘": "textquoteleft",
    "’": "textquoteright",
    "“": "textquotedblleft",
    "”": "textquotedblright",
    **dict(zip("ßæÆœŒøØłŁı", "ss ae AE oe OE o O l L i".split(), strict=True)),
}
SPECIAL = (
    {char: f"\\{char}" for char in "&%$#_{}"}
    | {char: f"{{{char}}}" for char in "[]*"}  # A line break would take these as its options.
    | {char: f"$\\{name}$" for char, name in MATHS.items()}
    | {char: f"\\{name}{{}}" for char, name in COMMANDS.items()}
)
# These are the combining accents that LaTeX's default fonts have, with their commands.
ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0323\u0327",
        "`'^~=u.\"rHvdc",
        strict=True,
    )
)


def escaped(text: str) -> str:
    """Return LaTeX for one line of text.

    Where pdfLaTeX has no letter, as for Chinese, it prints the code point. XeLaTeX and LuaLaTeX get
    the letter itself.
    """
    return "".join(map(_character, unicodedata.normalize("NFC", re.sub(r"\s+", " ", text))))


def _character(char: str) -> str:
    if char in SPECIAL or " " <= char <= "~":
        return SPECIAL.get(char, char)
    base, *accents = unicodedata.normalize("NFD", char)
    if base.isascii() and base.isalpha() and len(accents) == 1 and accents[0] in ACCENTS:
        return f"\\{ACCENTS[accents[0]]}{{{base}}}"
    code = rf"(U+{ord(char):04X})\allowbreak{{}}"
    return rf"\ifdefined\Umathchar {char}\else{code}\fi{{}}" if char.isprintable() else code
