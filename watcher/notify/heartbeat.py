"""The request that tells an outside service that a run has succeeded."""

from watcher.config.receivers import is_http_address
from watcher.config.schema import Settings
from watcher.errors import UsageError
from watcher.notify import messages
from watcher.notify.delivery import trust_for
from watcher.store.watches import StoredWatch, secrets_of


def ping(watch: StoredWatch, settings: Settings) -> list[str]:
    """Returns warnings, none of which quotes the address: it is a secret."""
    written = settings.heartbeat_url
    if not written:
        return []
    secrets = secrets_of(watch, Settings(heartbeat_url=written))
    try:
        secrets.check()
    except UsageError as error:
        return [f"heartbeat_url was not requested. {error}"]
    url = secrets.fill(written).strip()
    if not is_http_address(url):
        return ["heartbeat_url is not an http or https address once its variables are filled in."]
    message = messages.Message(
        url=url,
        is_heartbeat=True,
        trust=trust_for(watch, written, url),
        seconds=messages.SECONDS_PER_MESSAGE,
    )
    problem = messages.send_message(message).problem
    return [f"The service at heartbeat_url {problem}."] if problem else []
