"""OMDb's answers, which are not always valid JSON."""

import json
import re
from typing import Any

Answer = dict[str, Any]

# A value ends only at a quote that the next field or the end of an object follows.
TEXT_FIELD = re.compile(r'"(\w+)"\s*:\s*"(.*?)"(?=\s*(?:,\s*"\w+"\s*:|\}))', re.DOTALL)
ESCAPE = re.compile(r'\\["\\/bfnrt]|(?:\\u[0-9a-fA-F]{4})+')


def parse_answer(text: str) -> Answer:
    """Return the fields of an answer, of which there are none if the text is something else.

    OMDb leaves some tabs, backslashes and quotes unescaped. Of such an answer the text fields are
    returned, with those characters as they stand.
    """
    try:
        answer = json.loads(text)
    except ValueError:
        return {
            name: ESCAPE.sub(lambda escape: json.loads(f'"{escape[0]}"'), value)
            for name, value in TEXT_FIELD.findall(text)
        }
    return answer if isinstance(answer, dict) else {}
