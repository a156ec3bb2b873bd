"""Slack and e-mail, each switched on by its keys in the mounted Secret `alerts`."""

import html
import json
import logging
import os
import smtplib
import ssl
import time
import urllib.request
from email.message import EmailMessage
from email.utils import formatdate
from pathlib import Path
from urllib.error import HTTPError, URLError

from dagkit.alerts.message import Alert

log = logging.getLogger(__name__)

# Airflow gives a finished task's callbacks 20 seconds in all.
TIMEOUT_SECONDS = 4
RETRY_PAUSES = (1.0, 2.0)
IMPLICIT_TLS_PORT = 465


class Misconfigured(Exception):
    """Its message names keys, never their values."""


def send(alert: Alert) -> list[str]:
    """Return the channels that took the alert. Never raises: the task's own error must stay the last word."""
    delivered = []
    for name, key, channel in (("Slack", "slack-webhook", _post_to_slack), ("e-mail", "email-to", _send_email)):
        try:
            if address := _setting(key):
                channel(address, alert)
                delivered.append(name)
        except Exception as error:
            log.warning("The alert was not sent by %s: %s", name, _without_credentials(error))
    return delivered


def _post_to_slack(webhook: str, alert: Alert) -> None:
    if not webhook.startswith(("https://", "http://")):
        raise Misconfigured("alerts/slack-webhook is not an HTTP(S) URL")
    # Escaped, so that a cell of bad data such as <!channel> neither pings anyone nor becomes a link.
    body = json.dumps({"text": html.escape(str(alert), quote=False), "mrkdwn": False}).encode()
    request = urllib.request.Request(webhook, body, {"Content-Type": "application/json"})
    for pause in (*RETRY_PAUSES, None):
        try:
            urllib.request.urlopen(request, timeout=TIMEOUT_SECONDS).close()
            return
        except URLError as error:  # Not a timeout on the answer: that message may well have been posted.
            refused_for_good = isinstance(error, HTTPError) and error.code < 500 and error.code != 429
            if pause is None or refused_for_good:
                raise
            time.sleep(pause)


def _send_email(recipients: str, alert: Alert) -> None:
    host, sender, user = _setting("smtp-host"), _setting("email-from"), _setting("smtp-user")
    if not (host and sender):
        raise Misconfigured("alerts/email-to needs alerts/smtp-host and alerts/email-from")
    message = EmailMessage()
    message["From"], message["To"], message["Date"] = sender, recipients, formatdate()
    message["Subject"] = alert.headline[:200]
    message.set_content(str(alert))

    port, tls = int(_setting("smtp-port") or 587), ssl.create_default_context()
    with (
        smtplib.SMTP_SSL(host, port, timeout=TIMEOUT_SECONDS, context=tls)
        if port == IMPLICIT_TLS_PORT
        else smtplib.SMTP(host, port, timeout=TIMEOUT_SECONDS)
    ) as server:
        server.ehlo()
        # With a password at stake, a server that offers no STARTTLS is an error.
        if port != IMPLICIT_TLS_PORT and (user or server.has_extn("starttls")):
            server.starttls(context=tls)
        if user:
            server.login(user, _setting("smtp-password"))
        server.send_message(message)


def _setting(key: str) -> str:
    path = Path(os.environ.get("ETL_SECRETS_DIR", "/etc/etl/secrets"), "alerts", key)
    return path.read_text().strip() if path.exists() else ""


def _without_credentials(error: Exception) -> str:
    # Network and SMTP errors quote the server. Others, such as InvalidURL, may quote the webhook itself.
    return str(error) if isinstance(error, OSError | Misconfigured) else type(error).__name__
