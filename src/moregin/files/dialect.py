"""Delimited text as people and programs save it, rewritten line for line in the form of RFC 4180."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import pyarrow.compute as pc

STAND_IN = "\x1f"  # for a delimiter that is longer than the one byte at which Arrow splits.
UNEVEN_SPACES = ("\t", "  ", " \n", "\n ", " \r", "\r ")


@dataclass(frozen=True)
class Dialect:
    """The delimiter as it is written, the byte that stands for it, and the quote if there is one."""

    written: str
    delimiter: str
    quote: str

    @staticmethod
    def of(written: str, quote: str) -> "Dialect":
        """Return the dialect of a delimiter. MovieLens's `::` comes without quoting."""
        one_byte = written if len(written.encode()) == 1 else STAND_IN
        return Dialect(written, one_byte, "" if written in ("::", quote) else quote)

    @property
    def quoted(self) -> str:
        """The pattern of text in quotes, in which a quote is doubled."""
        return "{0}(?:[^{0}]|{0}{0})*{0}".format(re.escape(self.quote))

    def evenly_split(self, text: str) -> str:
        """Put one byte between fields. A space stands for any run of white space."""
        text = text.strip(" \t") if self.written == " " else text
        is_uneven = self.written == " " and any(gap in text for gap in UNEVEN_SPACES)
        if not is_uneven and self.written == self.delimiter:
            return text
        in_quotes = rf"(?<![^\s{re.escape(self.written)}])({self.quoted})" if self.quote else ""
        parts = re.split(in_quotes, text) if self.quote and self.quote in text else [text]
        parts[::2] = [
            re.sub(r" (?=[\r\n])|(?<=[\r\n]) ", "", re.sub(r"[ \t]+", " ", part))
            if is_uneven
            else part.replace(self.written, STAND_IN)
            for part in parts[::2]
        ]
        return "".join(parts)

    def evenly_quoted(self, text: str, stray_at: Callable[[int], Exception]) -> str:
        """Let quotes enclose whole fields, and raise `stray_at` the position of one that cannot."""
        if not self.quote or self.quote not in text:
            return text
        q, end = re.escape(self.quote), rf"{re.escape(self.delimiter)}\r\n"
        regular = rf"({self.quoted}| *([^ {q}{end}][^{end}]*)?)"
        if pc.match_substring_regex(text, f"^({regular}[{end}])*{regular}$").as_py():
            return text

        def rewritten(field: re.Match[str]) -> str:
            if field["enclosed"]:
                return field["enclosed"]
            if field["escaped"]:  # R and Spark put a backslash before a quote.
                cell = field["escaped"].replace(f"\\{self.quote}", self.quote)
            elif not (cell := field["going_on"]) or "\n" in cell or "\r" in cell:
                raise stray_at(field.start())
            return self.quote + cell.replace(self.quote, 2 * self.quote) + self.quote

        closed = rf"(?>{self.quoted})(?!{q})"
        ends = "(?![^ \r\n])" if self.delimiter == " " else rf"[^\S{end}]*(?![^{end}])"
        escaped = rf"{q}(?P<escaped>(?:\\.|[^{q}\\\r\n])*){q}"
        kinds = rf"(?P<enclosed>{closed}){ends}|{escaped}{ends}|(?P<going_on>{closed}[^{end}]*)|{q}"
        return re.sub(rf"(?<![^{end}]) *(?:{kinds})", rewritten, text)
