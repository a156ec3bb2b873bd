"""Makes text from pods, events and logs safe to show."""

import re

_CREDENTIALS = (
    # A task token is a JWT. It sits in the worker pod's arguments, which some errors quote.
    (re.compile(r"\beyJ[\w-]{8,}(?:\.[\w-]*){0,2}"), "***"),
    (re.compile(r"(://[^\s/:@]*:)[^\s/]+@"), r"\1***@"),
    (re.compile(r"(hooks\.slack\.com/\w+/)\S+"), r"\1***"),
    (re.compile(r"(?i)((?:appid|password|secret|token|api[_-]?key|signature)=)[^\s&'\"]+"), r"\1***"),
)
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def redact(text: str) -> str:
    """The text without terminal control characters or anything shaped like a credential.

    Jobs and Airflow mask the secrets they know by value; this is the net under them.
    """
    text = _CONTROL_CHARACTERS.sub(" ", text)
    for pattern, replacement in _CREDENTIALS:
        text = pattern.sub(replacement, text)
    return text
