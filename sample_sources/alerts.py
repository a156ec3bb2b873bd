"""A sink that answers like a Slack incoming webhook and keeps the latest messages."""

import json
from collections import deque
from datetime import UTC, datetime
from typing import Any

from sample_sources.reply import Reply, text_reply

MAX_ALERTS = 500


class AlertSink:
    def __init__(self) -> None:
        self.received: deque[dict[str, Any]] = deque(maxlen=MAX_ALERTS)

    def receive(self, body: bytes) -> Reply:
        try:
            payload = json.loads(body)
            json.dumps(payload, ensure_ascii=False).encode()  # Half a surrogate pair would break every listing.
        except (ValueError, RecursionError):
            return text_reply("invalid_payload", 400)
        if not isinstance(payload, dict) or not any(payload.get(part) for part in ("text", "blocks", "attachments")):
            return text_reply("no_text", 400)
        self.received.append({"received_at": datetime.now(UTC).isoformat(timespec="seconds"), "payload": payload})
        return text_reply("ok")
