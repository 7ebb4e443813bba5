"""Any text as LaTeX that prints it, and that compiles with no package."""

import re
import unicodedata

# LaTeX names a Greek letter as Unicode does, but for the spelling of lambda.
GREEK = {
    letter: (str.title if letter.isupper() else str.lower)(
        unicodedata.name(letter).split()[-1].replace("LAMDA", "LAMBDA")
    )
    for letter in "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ"
}
MATHS = GREEK | {
    "±": "pm",
    "×": "times",
    "≤": "leq",
    "≥": "geq",
    "✓": "surd",
    "✗": "times",
    "↑": "uparrow",
    "↓": "downarrow",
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
    **dict(zip("ßæÆœŒøØłŁı", ["ss", "ae", "AE", "oe", "OE", *"oOlLi"], strict=True)),
}
RAISED = "ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿᵒᵖʳˢᵗᵘᵛʷˣʸᶻ"
SPECIAL = (
    {char: f"\\{char}" for char in "&%$#_{}"}
    | {char: f"{{{char}}}" for char in "[]*"}  # A line break would take these as its options.
    | {"†": r"$^\dagger$"}
    | {char: rf"\textsuperscript{{{unicodedata.normalize('NFKC', char)}}}" for char in RAISED}
    | {'"': r"\texttt{\char34}"}  # The default text font has only curly ones.
    | {char: f"$\\{name}$" for char, name in MATHS.items()}
    | {char: f"\\{name}{{}}" for char, name in COMMANDS.items()}
)
# The combining accents that LaTeX's default fonts have, with their commands.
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
    latex = "".join(map(_character, unicodedata.normalize("NFC", re.sub(r"\s+", " ", text))))
    return re.sub(r"(?<=-)(?=-)|(?<=')(?=')|(?<=[`!?])(?=`)", "{}", latex)  # or they would join


def _character(char: str) -> str:
    if char in SPECIAL or " " <= char <= "~":
        return SPECIAL.get(char, char)
    parts = unicodedata.normalize("NFD", char)
    base, accent = parts[0], parts[1:]
    if base.isascii() and base.isalpha() and accent in ACCENTS:
        return f"\\{ACCENTS[accent]}{{{base}}}"
    code = rf"(U+{ord(char):04X})\allowbreak{{}}"
    return rf"\ifdefined\Umathchar {char}\else{code}\fi{{}}" if char.isprintable() else code
