"""A real mail server on loopback, which a test can take down."""

import email
import email.policy
import socket

from aiosmtpd.controller import Controller


class MailServer:
    def __init__(self):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.messages = []
        self.refused = set()
        self.most_bytes = 10_000_000
        self._controller = None

    def url(self, to="reader@example.test"):
        return f"mailto://127.0.0.1:{self.port}?from=watcher@example.test&to={to}"

    def start(self):
        self._controller = Controller(self, hostname="127.0.0.1", port=self.port)
        self._controller.start()

    def stop(self):
        if self._controller:
            self._controller.stop()
            self._controller = None

    async def handle_DATA(self, server, session, envelope):
        if self.refused.intersection(envelope.rcpt_tos):
            return "451 Try again later"
        if len(envelope.content) > self.most_bytes:
            return "552 Too large"
        self.messages.append(
            email.message_from_bytes(envelope.content, policy=email.policy.default)
        )
        return "250 OK"
