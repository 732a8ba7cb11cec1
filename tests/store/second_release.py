"""The made-up site behind fixtures/format2.db.xz, and how that store was filled.

It is served through a loopback proxy, so that its address does not depend on a free port.
"""

from tests.store.first_release import ORIGIN, SETTINGS
from tests.support.shop import product_page
from tests.support.site import page


def serve(proxy, edition):
    fee, price = {1: (40, 249), 2: (45, 199), 3: (45, 199), 4: (50, 189)}[edition]
    home = f"<p>Welcome to the college.</p><p>Visitors: {1000 + edition}</p>"
    proxy.routes = {
        f"{ORIGIN}/": page("College", home, to=["/fees", "/old", "/kettle"]),
        f"{ORIGIN}/fees": page("Fees", f"<p>The fee is <b class=fee>{fee}</b> crowns.</p>"),
        f"{ORIGIN}/kettle": product_page("Kettle", price),
        f"{ORIGIN}/old": page("Old notice") if edition < 3 else 404,
    }


def fill(proxy, watcher):
    """Runs editions 1, 2 and 3. The receivers' variable is not set, so their messages wait."""
    watcher.env["http_proxy"] = proxy.origin
    serve(proxy, 1)
    watcher.baseline(f"{ORIGIN}/", tags=["college"], notify=["${HOOK}"], **SETTINGS)
    watcher("digest", "create", "weekly", "--tag", "college", "--notify", "${HOOK}")
    serve(proxy, 2)
    watcher.run()
    watcher("review", "--all", "--note", "Told the bursar")
    serve(proxy, 3)
    watcher.run()
