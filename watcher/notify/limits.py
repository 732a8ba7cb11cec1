"""How much a service really takes, where that is less than apprise allows."""

from __future__ import annotations

import json
from typing import Any

# Apple and Google push at most 4,096 bytes. The title and the service's own keys share them.
_PUSH_BYTES = 3000
_BODY_BYTES = {
    "Bark": _PUSH_BYTES,
    "Gorush": _PUSH_BYTES,
    "OneSignal": _PUSH_BYTES,
    "Parse Platform": _PUSH_BYTES,
    "Pushy": _PUSH_BYTES,
    "Signal API": 2000,
    "Viber": 7000,
    "ntfy": 4000,
}
# apprise turns more than 8,000 bytes of JSON into an attachment, which a server may refuse.
# There a letter outside ASCII takes six bytes. The rest is for the title and the topic.
_NTFY_JSON_BYTES = 7500


def body_bytes(service: Any) -> int:
    """In bytes, which is safe for the services that count characters too."""
    usual: int = service.body_maxlen
    return min(usual, _BODY_BYTES.get(str(service.service_name), usual))


def fits_encoded(service: Any, body: str) -> bool:
    return bool(service.service_name != "ntfy" or len(json.dumps(body)) <= _NTFY_JSON_BYTES)
