"""The made-up site behind fixtures/format1.db.xz, which holds runs on editions 1, 2 and 3.

It is served through a loopback proxy, so that its address does not depend on a free port.
"""

from tests.support.site import page

ORIGIN = "http://college.test"
SETTINGS = {"targets": [{"url": f"{ORIGIN}/fees", "selector": ".fee", "label": "Fee"}]}


def serve(proxy, edition):
    fee = {1: 40, 2: 45, 3: 45, 4: 50}[edition]
    proxy.routes = {
        f"{ORIGIN}/": page("College", f"<p>Visitors: {1000 + edition}</p>", to=["/fees", "/old"]),
        f"{ORIGIN}/fees": page("Fees", f"<p>The fee is <b class=fee>{fee}</b> crowns.</p>"),
        f"{ORIGIN}/old": page("Old notice") if edition < 3 else 404,
    }
