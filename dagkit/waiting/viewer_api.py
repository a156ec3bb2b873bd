"""Read-only access to Airflow's REST API from the triggerer. The task API cannot list runs by a range of dates."""

import asyncio
import os
from collections.abc import AsyncIterator
from functools import cache
from pathlib import Path
from typing import Any, ClassVar
from urllib.parse import quote

import httpx

Json = dict[str, Any]

# Loading the certificates blocks the event loop that all triggers share.
_ssl_context = cache(httpx.create_ssl_context)


class Unreachable(Exception):
    """The API gave no usable answer, and may later."""


class CannotWait(Exception):
    """Waiting cannot help."""


class ViewerApi:
    # One token for all sensors, because each login costs the API server a password hash.
    _token: ClassVar[str | None] = None
    _logging_in: ClassVar[asyncio.Lock] = asyncio.Lock()

    def __init__(self) -> None:
        self._http = httpx.AsyncClient(verify=_ssl_context(), timeout=20, trust_env=False)

    async def aclose(self) -> None:
        await self._http.aclose()

    async def find(self, *path: str, **query: Any) -> Json | None:
        """None for what does not exist."""
        target = "/api/v2/" + "/".join(quote(segment, safe="") for segment in path)
        token = None
        for _ in range(2):
            token = await self._fresh_token(replacing=token)
            reply = await self._send("GET", target, params=query, headers={"Authorization": f"Bearer {token}"})
            if reply.status_code not in (401, 403):
                break
        if reply.status_code == 404:
            return None
        if not reply.is_success:
            raise CannotWait(f"Airflow's API answered the user viewer {reply.status_code} for {target}.")
        return dict(reply.json())

    async def items(self, *path: str, **query: Any) -> AsyncIterator[Json]:
        offset = 0
        while page := await self.find(*path, **query, limit=100, offset=offset):
            entries = next(value for value in page.values() if isinstance(value, list))
            for entry in entries:
                yield entry
            offset += len(entries)
            if not entries or offset >= page["total_entries"]:
                return

    async def _fresh_token(self, replacing: str | None) -> str:
        async with self._logging_in:
            if ViewerApi._token is None or ViewerApi._token == replacing:
                ViewerApi._token = await self._log_in()
            return ViewerApi._token

    async def _log_in(self) -> str:
        try:
            password = Path(_setting("ETL_SECRETS_DIR"), "airflow-viewer", "password").read_text().strip()
        except OSError as error:
            raise CannotWait(f"The triggerer cannot read the Secret airflow-viewer: {error}") from None
        reply = await self._send("POST", "/auth/token", json={"username": "viewer", "password": password})
        if not reply.is_success:
            raise CannotWait(f"Airflow refused the password in the Secret airflow-viewer ({reply.status_code}).")
        return str(reply.json()["access_token"])

    async def _send(self, method: str, target: str, **options: Any) -> httpx.Response:
        try:
            reply = await self._http.request(method, _setting("ETL_AIRFLOW_URL").rstrip("/") + target, **options)
        except httpx.TransportError as error:
            raise Unreachable(type(error).__name__) from None
        if reply.is_server_error or reply.status_code == 429:
            raise Unreachable(f"HTTP {reply.status_code}")
        return reply


def _setting(name: str) -> str:
    if name not in os.environ:
        raise CannotWait(f"{name} is not set in the triggerer.")
    return os.environ[name]
