"""Credentials into callers, through a running server. PyJWT plays the identity provider."""

import json
import shutil
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from support import command, server

SCHEMA = """
CREATE TABLE notes (tenant_id int, team text, body text);
INSERT INTO notes VALUES (1, 'sales', 'one sales'), (1, 'hr', 'one hr'), (2, 'sales', 'two sales');
CREATE TABLE members (login text, org text, tenant_id int, team text, person int);
INSERT INTO members VALUES ('ann', 'org_a', 1, 'sales', 7), ('ann', 'org_a', 1, 'hr', 7),
    ('bob', 'org_a', 1, 'hr', 8), ('bob', 'org_b', 2, 'sales', 8), ('cy', 'org_a', 1, NULL, 9);
"""
POLICY = {"tables": {"public.notes": {"tenant_column": "tenant_id", "group_column": "team"}}}
SECRET = {"QUERYGATE_JWT_SECRET": server.SECRET}
ISSUER = "https://login.example.com/"
LOOKUP = "SELECT tenant_id, team AS groups FROM members WHERE login = $2; "


@pytest.fixture
def configure(write_config, database):
    return lambda auth, **more: write_config(database={"url": database.url}, policy=POLICY, auth=auth, **more)


def notes(service, credential, **body):
    """The notes that a credential can read, or else the HTTP status."""
    response = service.post("/v1/run", {"sql": "SELECT body FROM notes ORDER BY 1", **body}, credential)
    return [body for (body,) in response.json["rows"]] if response.status == 200 else response.status


def signing_key(key, algorithm="HS256"):
    """PyJWT 3 takes no bare secret or private key."""
    return jwt.PyJWK(jwt.get_algorithm_by_name(algorithm).to_jwk(key, as_dict=True), algorithm)


def test_a_minted_token_stands_for_its_caller(configure, querygate):
    config = configure({"jwt": server.AUTH["jwt"] | {"issuer": ISSUER}})
    caller = ["--tenant", "1", "--user", "ann", "--groups", "sales"]
    token = querygate(
        "token", *caller, "--expires", "2d", "--scope", server.INSPECT, env=SECRET
    ).stdout.strip()

    ours, another = signing_key(server.SECRET), signing_key("another secret, also of 32 bytes or more")
    claims = jwt.decode(token, ours, ["HS256"], audience="querygate", issuer=ISSUER)
    assert claims["exp"] == pytest.approx(time.time() + 2 * 86400, abs=600)
    with server.serve(config) as service:
        assert notes(service, token) == notes(service, token, tenant_id="1") == ["one sales"]
        assert notes(service, token, tenant_id="2") == 403
        assert "scoped_sql" in service.post("/v1/run", {"sql": "SELECT 1"}, token).json
        assert notes(service, jwt.encode(claims, another)) == 401
        assert notes(service, jwt.encode(claims | {"iss": "https://example.com/"}, ours)) == 401
        assert notes(service, jwt.encode(claims, None, "none")) == 401


def test_claims_may_have_any_name_but_not_any_type(configure):
    org = "https://example.com/org"
    config = configure({"jwt": server.AUTH["jwt"] | {"tenant_claim": org, "groups_claim": "realm.roles"}})
    with server.serve(config) as service:
        assert notes(service, server.mint("2", **{org: 1}, realm={"roles": ["hr"]})) == ["one hr"]
        assert notes(service, server.mint(None, **{org: "1"}, realm={"roles": "sales"})) == ["one sales"]
        assert notes(service, server.mint(None, **{org: "1"}, realm={"roles": "hr,sales"})) == []
        assert notes(service, server.mint(None, **{org: ["1", "2"]})) == 401
        assert notes(service, server.mint(None, **{org: "1"}, realm={"roles": [{"name": "hr"}]})) == 401
        tenantless = server.mint(None, realm={"roles": ["hr"]})
        assert (notes(service, tenantless), notes(service, tenantless, tenant_id="1")) == ([], 403)


@pytest.mark.parametrize("in_postgresql", [False, True])
def test_a_key_works_until_it_is_revoked(configure, make_database, querygate, tmp_path, in_postgresql):
    config = configure({"api_keys": True}, audit={"url": make_database().url} if in_postgresql else {})
    caller = ["--tenant", "1", "--user", "reports", "--groups", "hr"]
    key, other = (querygate("key", "create", *caller, "--name", name).stdout.strip() for name in ("a", "b"))
    listed = min(querygate("key", "list", "--format", "json").json, key=lambda entry: entry["name"])
    assert listed.items() >= {"name": "a", "user": "reports", "groups": ["hr"], "revoked": None}.items()

    with server.serve(config) as service:
        assert notes(service, key) == ["one hr"]
        assert notes(service, key, tenant_id="2") == 403
        assert notes(service, key[:-1]) == notes(service, server.mint("1")) == 401
        assert querygate("key", "revoke", listed["id"]).status == 0
        assert (notes(service, key), notes(service, other)) == (401, ["one hr"])
        assert querygate("key", "revoke", other).status == 0
        assert notes(service, other) == 401
        kept = [service.log_path, *tmp_path.glob("audit.db*")]
        assert not any(key[-64:].encode() in path.read_bytes() for path in kept)
    assert key[-64:] not in querygate("key", "list").stdout
    assert querygate("key", "revoke", "0123").status == 2


def test_keys_of_the_first_format_still_work(configure, tmp_path):
    live = "qg_fb5fa6e7292a_0eceab841ae19b4c1beba3601ab92174af3a4231f22e2f8ea18edddb1a60a839"
    retired = "qg_42d78f058801_1e6da66001ce9c82fda84882ac3b2caff1faa1d6e7cf387224142a874e7a5719"
    shutil.copy(command.ROOT / "tests/fixtures/audit-format-1.db", tmp_path / "audit.db")
    with server.serve(configure({"api_keys": True})) as service:
        assert (notes(service, live), notes(service, retired)) == (["one hr", "one sales"], 401)


class Provider(ThreadingHTTPServer):
    """Publishes a JWKS, and signs tokens with keys that it may or may not have published."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), self.Handler)
        self.published, self.fetches, self.status = [], 0, 200

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.server.fetches += 1
            self.send_response(self.server.status)
            self.end_headers()
            self.wfile.write(json.dumps({"keys": self.server.published}).encode())

        def log_message(self, *_):
            pass

    def auth(self, **more):
        url = f"http://127.0.0.1:{self.server_port}/jwks.json"
        return {"jwt": {"jwks_url": url, "issuer": ISSUER, "audience": "querygate", **more}}

    def add_key(self, kid, algorithm="ES256", bits=2048, publish=True, **members):
        """Gives a token signed with a new key."""
        key = (
            rsa.generate_private_key(65537, bits)
            if algorithm == "RS256"
            else ec.generate_private_key(ec.SECP256R1())
        )
        if publish:
            public = jwt.get_algorithm_by_name(algorithm).to_jwk(key.public_key(), as_dict=True)
            self.published.append(public | {"kid": kid, **members})
        claims = {
            "tenant_id": "1",
            "groups": ["hr"],
            "aud": "querygate",
            "iss": ISSUER,
            "exp": time.time() + 3600,
        }
        return jwt.encode(claims, signing_key(key, algorithm), algorithm, headers={"kid": kid})


@pytest.fixture
def provider():
    with Provider() as running:
        threading.Thread(target=running.serve_forever, args=[0.01]).start()
        yield running
        running.shutdown()


@pytest.mark.filterwarnings("ignore:.*bits long")
def test_only_sound_published_keys_are_trusted(configure, provider):
    provider.published += [{"kty": "RSA"}, {"kty": "EC", "crv": "P-256", "x": "!", "y": 3}, {"kty": "OKP"}, 7]
    good = [provider.add_key("r", "RS256", alg="RS256", use="sig"), provider.add_key("e")]
    bad = [
        provider.add_key("r", "RS256", publish=False),
        provider.add_key("e", publish=False),
        provider.add_key("weak", "RS256", bits=1024),
        provider.add_key("sealed", use="enc"),
        provider.add_key("other", "RS256", alg="PS256"),
        server.mint("1", iss=ISSUER),
        good[1][:-4],
    ]
    with server.serve(configure(provider.auth())) as service, ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda token: notes(service, token), good * 8)) == [["one hr"]] * 16
        assert provider.fetches == 1
        assert [notes(service, token) for token in bad] == [401] * len(bad)


def test_keys_rotate_without_a_restart(configure, provider):
    old = provider.add_key("old")
    with server.serve(configure(provider.auth())) as service:
        assert notes(service, old) == ["one hr"]
        provider.published.clear()
        assert notes(service, provider.add_key("new")) == ["one hr"]
        assert notes(service, old) == 401

        started, fetches = time.monotonic(), provider.fetches
        assert {notes(service, old) for _ in range(50)} == {401}
        assert provider.fetches - fetches <= time.monotonic() - started + 1


def test_an_outage_is_ridden_out_and_a_withdrawn_key_expires(configure, provider):
    token = provider.add_key("only")
    provider.status = 500
    with server.serve(configure(provider.auth(jwks_refresh_seconds=1))) as service:
        assert notes(service, token) == 503
        provider.status = 200
        server.eventually(lambda: notes(service, token) == ["one hr"])

        provider.status, fetches = 500, provider.fetches
        while provider.fetches == fetches:
            assert notes(service, token) == ["one hr"]
        assert notes(service, provider.add_key("unheard of", publish=False)) == 503

        provider.published.clear()
        provider.status = 200
        server.eventually(lambda: notes(service, token) == 401)


def test_membership_decides_tenant_and_groups(configure):
    with server.serve(configure(server.AUTH | {"membership": {"sql": LOOKUP}})) as service:
        ann, bob = server.mint(None, "ann"), server.mint(None, "bob", ["sales"])
        assert notes(service, ann) == ["one hr", "one sales"]
        assert notes(service, ann, tenant_id="2") == 403
        assert notes(service, bob, tenant_id="1") == ["one hr"]
        assert notes(service, bob, tenant_id="2") == ["two sales"]
        assert notes(service, bob) == 403
        assert notes(service, server.mint("1", "bob")) == ["one hr"]
        assert notes(service, server.mint("1", "bob"), tenant_id="2") == 403
        assert notes(service, server.mint(None, "cy", ["hr"])) == []
        for stranger in "eve", "' OR true --", None:
            assert notes(service, server.mint("1", stranger, ["hr"])) == 403


def test_membership_maps_several_claims_and_follows_changes(configure, make_database, querygate):
    directory = make_database(SCHEMA)
    sql = """SELECT tenant_id, array_agg(team) AS groups, person AS user_id FROM members
             WHERE person = $2 AND org = $3 GROUP BY tenant_id, person -- one row"""
    membership = {"sql": sql, "claims": ["app.person", "org_id"], "url": directory.url}
    with server.serve(configure(server.AUTH | {"membership": membership})) as service:
        token = server.mint(None, "auth0|1", app={"person": 8}, org_id="org_b")
        assert notes(service, token) == ["two sales"]
        assert querygate("audit", "export").json["user"] == "8"

        directory.execute("ALTER TABLE members RENAME TO away")
        assert notes(service, token) == 503
        directory.execute("ALTER TABLE away RENAME TO members; DELETE FROM members WHERE org = 'org_b'")
        assert notes(service, token) == 403


@pytest.mark.parametrize("person", ["$2", "$2::text::int", "$2::positive"])
def test_a_value_that_the_lookup_cannot_take_is_the_callers_fault(configure, make_database, person):
    directory = make_database(SCHEMA + "CREATE DOMAIN positive AS int CHECK (VALUE > 0)")
    sql = f"SELECT tenant_id, team AS groups FROM members WHERE tenant_id = $1 AND person = {person}"
    with server.serve(configure(server.AUTH | {"membership": {"sql": sql, "url": directory.url}})) as service:
        assert notes(service, server.mint("1", "8")) == ["one hr"]
        for user in "auth0|1", "9" * 30:
            assert notes(service, server.mint("1", user)) == notes(service, server.mint(None, user)) == 401
        assert notes(service, server.mint("1", "-8")) == (401 if "positive" in person else 403)
        assert notes(service, server.mint("acme", "8")) == 403
        assert notes(service, server.mint(None, "8"), tenant_id="a" * 26) == 403


@pytest.mark.parametrize("slow_users", [1, 6])
def test_slow_lookups_hold_up_only_their_users_and_end_with_their_clients(write_config, database, slow_users):
    sql = """SELECT tenant_id, team AS groups FROM pg_sleep(CASE $2 WHEN 'ann' THEN 0 ELSE 600 END)
             LEFT JOIN members ON login = $2"""
    settings = {"url": database.url, "timeout_ms": 600_000}
    config = write_config(database=settings, policy=POLICY, auth=server.AUTH | {"membership": {"sql": sql}})

    def sleeping():
        query = "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND datname = %s"
        return database.execute(query, [database.name])[0][0]

    with server.serve(config) as service:
        tokens = [server.mint("1", f"slow{number // (30 // slow_users)}") for number in range(30)]
        slow = [service.send("GET", "/v1/schema", token=token) for token in tokens]
        waiting = 'querygate_lane_requests{lane="membership",state="waiting"}'
        server.eventually(lambda: sleeping() + service.metric(waiting) == 30)
        assert slow_users <= sleeping() <= min(4 * slow_users, 15)
        assert notes(service, server.mint("1", "ann")) == ["one hr", "one sales"]
        assert notes(service, server.mint("1", "bob", exp=1)) == 401
        for connection in slow:
            connection.close()
        server.eventually(
            lambda: len([line for line in service.log("request") if line["status"] == 499]) == 30
        )
        server.eventually(lambda: not sleeping())


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT tenant_id, team AS grops FROM members WHERE login = $2",
        "SELECT tenant_id, true AS groups FROM members WHERE login = $2",
        "SELECT tenant_id, org::int AS groups FROM members WHERE login = $2",
    ],
)
def test_a_broken_lookup_gives_no_rows_and_quotes_none(configure, sql):
    with server.serve(configure(server.AUTH | {"membership": {"sql": sql}})) as service:
        response = service.post("/v1/run", {"sql": "SELECT 1"}, server.mint("1", "ann", ["hr"]))
    assert response.status == 503
    assert "org_a" not in response.text


@pytest.mark.parametrize(
    ("auth", "cause"),
    [
        ({}, "authentication"),
        ({"jwt": {"secret_env": "TOO_SHORT", "audience": "a"}}, "32 bytes"),
        ({"jwt": {"secret_env": "hunter2 in the wrong place", "audience": "a"}}, "not set"),
        ({"jwt": {"secret_env": "QUERYGATE_JWT_SECRET"}}, "audience"),
        ({"jwt": {"jwks_url": "http://127.0.0.1:1/", "audience": "a"}}, "issuer"),
        ({"jwt": {"jwks_url": "http://login.invalid/", "audience": "a", "issuer": "i"}}, "https"),
        ({"jwt": server.AUTH["jwt"] | {"jwks_url": "http://127.0.0.1:1/"}}, "exactly one"),
        ({"api_keys": True, "membership": {"sql": LOOKUP}}, "needs auth.jwt"),
        (server.AUTH | {"membership": {"sql": "SELECT tenant_id FROM members"}}, "$2"),
    ],
)
def test_the_server_does_not_start_on_unsafe_settings(configure, querygate, auth, cause):
    configure(auth)
    outcome = querygate("serve", "--listen", "127.0.0.1:0", env=SECRET | {"TOO_SHORT": "hunter2"})
    assert outcome.status == 2
    assert cause in outcome.stderr
    assert "hunter2" not in outcome.stderr
