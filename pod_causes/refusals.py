"""Causes for a pod that Kubernetes would not create."""

import re

from pod_causes.cause import Cause, Kind

_QUOTA = re.compile(r"exceeded quota: (?P<name>[^,]+), requested: \S+, used: (?P<used>\S+), limited: (?P<limited>\S+)")


def explain_refusal(message: str) -> Cause:
    """The cause in the `message` of the API's answer to a request to create a pod."""
    quota = _QUOTA.search(message)
    if not quota:
        return Cause(Kind.REFUSED, message, fatal=True)
    # An unused quota that still refuses the pod is too small for it, unless it was set to zero to hold work back.
    fatal = _all_zero(quota["used"]) and not _all_zero(quota["limited"])
    verdict = "is too small for the pod" if fatal else "has no room for the pod"
    return Cause(Kind.QUOTA, f"ResourceQuota {quota['name']} {verdict} ({quota['limited']})", (quota[0],), fatal)


def _all_zero(amounts: str) -> bool:
    return all(amount.endswith("=0") for amount in amounts.split(","))
