"""Lists that a program has printed into cells, such as `['War', 'Drama']` or R's `c(5, 7)`."""

import re
from typing import Any

from moregin.core.spellings import NO_LABEL

MISSING = {*NO_LABEL, "na", "<na>", "none"}
QUOTED = r"""u?'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
TOKEN = re.compile(rf"{QUOTED}|[\[\](){{}}]|[^,\[\](){{}}\s][^,\[\](){{}}]*")
CALL = "(?:c|list|List|ArraySeq|WrappedArray)"  # R's and Scala's.
ENCLOSED = rf"(?s)\[.*\]|\{{.*\}}|{CALL}\(.*\)|\(\s*['\"].*['\"],?\s*\)"
EMPTY = ("[]", "{}", "()", "set()", "character(0)", "integer(0)", "numeric(0)")
MAY_BE_ONE = rf"^\s*(\[|\{{|{CALL}?\(|\w+\(0?\))"


def printed_lists(texts: list[str], are_expected: bool = False) -> list[Any]:
    """Return a column's cells, with each printed list as a list of texts, or of such lists.

    Values without quotes could be one name in brackets. Unless lists are expected, they count only
    where the column has several in a cell, and each cell is a list or missing. R prints a list of
    one as the bare value.
    """
    found = {text: values for text in texts if (values := _values(text)) is not None}
    is_r = any(text.startswith(("c(", "list(")) for text in found)
    is_whole = all(text in found or text.lower() in MISSING for text in texts) and (
        are_expected or any(len(values) > 1 for values in found.values())
    )

    def read(text: str) -> Any:
        if is_r and (run := re.fullmatch(r"(\d{1,9}):(\d{1,9})", text)):
            first, last = map(int, run.groups())
            if 0 < abs(last - first) < 10_000:
                step = 1 if last > first else -1
                return list(map(str, range(first, last + step, step)))
        is_sure = (
            is_whole or is_r or text in EMPTY or re.match(r".[\s(\[]*(u|np\.str_\()?['\"]", text)
        )
        return found[text] if is_sure and text in found else text

    return list(map(read, texts))


def _values(text: str) -> list[Any] | None:
    """Parse one cell, or return None if it is no list, a dictionary, or cut short by NumPy."""
    if text in EMPTY:
        return []
    if not re.fullmatch(ENCLOSED, text):
        return None
    open_lists: list[list[Any]] = [[]]
    without_types = re.sub(rf"^{CALL}|\bnp\.\w+\(({QUOTED}|[^()]*)\)", r"\1", text)
    for token in map(str.strip, TOKEN.findall(without_types)):
        if token in "[({":
            open_lists.append([])
            open_lists[-2].append(open_lists[-1])
        elif token in "])}" and len(open_lists) > 1:
            open_lists.pop()
        elif re.fullmatch(QUOTED, token):
            open_lists[-1].append(re.sub(r"\\([\\'\"])", r"\1", token.removeprefix("u")[1:-1]))
        elif re.search(r"^[:\])}]|^\d+:\s|(^|\s)\.\.\.(\s|$)", token) or len(open_lists) > 3:
            return None
        else:
            open_lists[-1] += token.split() if re.fullmatch(r"[-+\d.e\s]+", token) else [token]
    return open_lists[0][0] if len(open_lists) == len(open_lists[0]) == 1 else None
