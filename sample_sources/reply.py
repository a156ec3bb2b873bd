"""What a service answers, apart from how it is sent."""

import json
from dataclasses import dataclass


@dataclass(frozen=True)
class Reply:
    body: bytes
    content_type: str
    status: int = 200


def json_reply(document: object, status: int = 200) -> Reply:
    return Reply(json.dumps(document, ensure_ascii=False).encode(), "application/json; charset=utf-8", status)


def text_reply(text: str, status: int = 200) -> Reply:
    return Reply(text.encode(), "text/plain; charset=utf-8", status)


def is_valid_key(key: str) -> bool:
    return key.startswith("sample-")
