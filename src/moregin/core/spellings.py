"""Which spellings are of one label, and which cells hold no label."""

import unicodedata
from collections import Counter
from collections.abc import Iterable

# Cells that mean that a label is missing. `NA` is not among them: it is North America.
NO_LABEL = {"", "n/a", "#n/a", "null", "nan", "\\n", "(no genres listed)"}
# A word processor replaces apostrophes and dashes with these.
PLAIN = str.maketrans("\u2018\u2019\u2010\u2013\u2014", "''---")


def canonical_spellings(names: Iterable[str]) -> dict[str, str]:
    """Map each label to its most frequent spelling, leaving out those that mean "missing".

    Spellings are of one label if they differ only in case, spacing, character width, the
    composition of accents, the form of an apostrophe or a dash, or a final full stop.
    """
    by_normalised: dict[str, str] = {}
    canonical = {}
    for name, _ in Counter(names).most_common():
        if name.lower() not in NO_LABEL:
            folded = unicodedata.normalize("NFKC", name).casefold().translate(PLAIN)
            key = " ".join(folded.rstrip(".").split())
            canonical[name] = by_normalised.setdefault(key, unicodedata.normalize("NFC", name))
    return canonical
