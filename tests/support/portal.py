"""A site with a login form, on a real server."""

from html import escape
from http.cookies import SimpleCookie
from secrets import token_hex
from urllib.parse import parse_qsl

from tests.support.site import Reply, page, redirect

PASSWORD = "tr0ub<dor&3 é"
INPUTS = '<input name="username"><input type="password" name="password">'


class Portal:
    """`pages` are served only within a session. `tries` has each password that was sent."""

    def __init__(self, site):
        self.site, self.password = site, PASSWORD
        self.sessions, self.tries, self.pages = set(), [], {}
        self.inputs = INPUTS
        self.login = {"url": site.url("/login"), "fields": {"username": "me", "password": PASSWORD}}
        site["/robots.txt"] = Reply("User-agent: *\nDisallow: /login", content_type="text/plain")
        site["/login"] = site["/login?next=1"] = self.form
        site["/session"] = self.check
        site.fallback = self.private

    @staticmethod
    def cookie(hit, name):
        found = SimpleCookie(hit.headers.get("cookie", "")).get(name)
        return found and found.value

    def form(self, hit, note=""):
        token = token_hex(8)
        body = (
            '<form action="/search"><input name="q"></form>'
            f'<form method="post" action="/join">{INPUTS}'
            '<input type="password" name="again"></form>'
            f'{note}<form method="post" action="/session">{self.inputs}'
            f'<input type="hidden" name="csrf" value="{token}"><button>Sign in</button></form>'
        )
        return Reply(page("Sign in", body), headers={"Set-Cookie": f"csrf={token}; Path=/"})

    def check(self, hit):
        sent = dict(parse_qsl(hit.body.decode()))
        if sent.get("csrf") != self.cookie(hit, "csrf"):
            return 403
        self.tries.append(sent.get("password"))
        if sent.get("password") != self.password:
            return self.form(hit, f"<p>{escape(sent.get('password', ''))} is wrong.</p>")
        return redirect("/", **{"Set-Cookie": f"sid={self.new_session()}; Path=/; HttpOnly"})

    def new_session(self):
        self.sessions.add(session := token_hex(8))
        return session

    def private(self, hit):
        if self.cookie(hit, "sid") not in self.sessions:
            return redirect("/login?next=1", **{"Set-Cookie": "sid=nobody; Path=/"})
        reply = self.pages.get(hit.path, 404)
        return reply(hit) if callable(reply) else reply
