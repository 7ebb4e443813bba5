"""Which exceptions the user can mend, and what they are told."""

import pytest

from moregin.core.errors import OUT_OF_MEMORY, InputError, call_users_code, user_message


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (InputError("a.csv: no rows"), "a.csv: no rows"),
        (OSError("the disk is full"), "the disk is full"),
        (MemoryError(), OUT_OF_MEMORY),
        (KeyError("ours"), None),
    ],
)
def test_an_exception_is_told_by_its_kind(error, message):
    assert user_message(error) == message


def test_an_exception_in_a_users_code_is_told_with_its_own_frames_only():
    with pytest.raises(ZeroDivisionError) as raised:
        call_users_code("mine", lambda: 1 / 0)
    message = user_message(raised.value)
    assert message.startswith("mine raised an exception") and message.count('File "') == 1
