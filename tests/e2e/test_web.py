"""The page in headless Chromium, against the real server on the demo sample. Only the model is scripted."""

import csv
import re
import shutil
import threading

import pytest
from playwright.sync_api import expect, sync_playwright
from support import command, server
from support.scripted_model import Raw, Reply, ScriptedModel

DEMO = command.ROOT / "demo"
LENA = server.mint("alpine", "lena", ["support"], scope=server.INSPECT)
OSKAR = server.mint("alpine", "oskar", ["support", "finance"], scope=server.INSPECT)
PRIYA = server.mint("brightpay", "priya", ["support"])
BY_CATEGORY = "SELECT category, count(*) FROM tickets GROUP BY category ORDER BY category"
MARKUP = "<img src=x onerror=alert(1)><b>bold</b>"
CHART = """() => {
    const chart = Chart.getChart(document.querySelector("canvas"));
    const points = (set) => set.data.map((point) => [point.name, point.value]);
    return [chart.config.type, chart.data.datasets.map((set) => [set.label, points(set)])];
}"""

pytestmark = pytest.mark.slow
expect.set_options(timeout=server.PATIENCE_S * 1000)


@pytest.fixture(scope="module")
def database(make_database):
    return make_database(
        "".join((DEMO / f"{name}.sql").read_text() for name in ("schema", "rows", "articles"))
    )


@pytest.fixture(scope="module")
def model():
    with ScriptedModel() as running:
        yield running


@pytest.fixture(scope="module")
def service(database, model, tmp_path_factory):
    text = (DEMO / "querygate.yaml").read_text().replace("dbname=helpdesk user=reader", database.url)
    config = tmp_path_factory.mktemp("web") / "querygate.yaml"
    config.write_text(text.replace("path: model.gguf", f"url: {model.url}\n  name: scripted"))
    with server.serve(config) as running:
        yield running


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("google-chrome")
    if not program:
        pytest.skip("THE PAGE IS UNTESTED: neither chromium nor google-chrome is on the PATH")
    with sync_playwright() as playwright:
        loopback_only = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        yield playwright.chromium.launch(executable_path=program, args=[loopback_only])


@pytest.fixture
def page(browser, service):
    """Fails its test on a script error, a breach of the content policy, or a request to another origin."""
    faults = []
    with browser.new_context(base_url=service.url, timezone_id="America/Los_Angeles") as context:
        page = context.new_page()
        page.set_default_timeout(server.PATIENCE_S * 1000)
        page.on("pageerror", faults.append)
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda sent: sent.url.startswith(service.url) or faults.append(sent.url))
        yield page
    assert not faults


def sign_in(page, *tokens):
    page.goto("/#tokens=" + ",".join(tokens))
    expect(page.locator("textarea")).to_be_focused()


def start(page, view, text):
    page.locator("nav").get_by_role("button", name=view).click()
    page.locator("textarea").fill(text)
    page.locator(".box .primary").click()
    return page.locator("article").last


def send(page, view, text):
    card = start(page, view, text)
    expect(card).to_have_attribute("aria-busy", "false")
    return card


def column(card, number):
    return card.locator(f"td:nth-child({number})").all_text_contents()


def test_signing_in_and_out_by_keyboard(page, model):
    page.goto("/")
    expect(page.get_by_label("Access token")).to_be_focused()
    for wrong in ("nonsense", "tökén"):
        page.get_by_label("Access token").fill(wrong)
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text(
            re.compile("not a token" if "ö" in wrong else r"\w")
        )
    page.get_by_label("Access token").fill(f" Bearer {LENA} ")
    page.keyboard.press("Enter")
    expect(page.locator("textarea")).to_be_focused()

    model.say("SELECT 6 * 7 AS answer FROM tickets LIMIT 1")
    page.keyboard.type("why?")
    page.keyboard.press("Enter")
    expect(page.locator(".value strong")).to_have_text("42")
    page.locator("textarea").blur()
    page.keyboard.press("/")
    page.keyboard.press("ArrowUp")
    expect(page.locator("textarea")).to_have_value("why?")

    page.reload()
    expect(page.locator("#caller")).to_have_text("lena · alpine")
    page.get_by_role("button", name="Sign out").press("Enter")
    page.reload()
    expect(page.get_by_label("Access token")).to_be_visible()


def test_each_caller_gets_their_own_rows_and_tables(page, model, database):
    sign_in(page, LENA, OSKAR, PRIYA)
    assert "tokens" not in page.url
    callers = [("alpine", ["support"]), ("alpine", ["support", "finance"]), ("brightpay", ["support"])]
    for index, (tenant, groups) in enumerate(callers):
        page.locator("#caller").select_option(index=index)
        expect(page.locator("article")).to_have_count(0)
        model.say(BY_CATEGORY)
        card = send(page, "Ask", "Tickets by category?")
        own = BY_CATEGORY.replace("GROUP", "WHERE tenant_id = %s AND access_group = ANY(%s) GROUP")
        expected = [list(row) for row in database.execute(own, (tenant, groups))]
        assert [[a, int(b)] for a, b in zip(column(card, 1), column(card, 2), strict=True)] == expected
        assert page.evaluate(CHART) == ["bar", [["count", expected]]]

        tables = page.locator("#tables").text_content()
        assert ("invoices" in tables) == ("finance" in groups)
        assert "phonemasked" in tables and "tax_number" not in tables
        card.get_by_text("Show the SQL").click()
        expect(card.get_by_label("As written").locator("code")).to_have_text(BY_CATEGORY)
        if tenant == "alpine":
            expect(card.get_by_label("As executed")).to_contain_text("'alpine'")
        else:
            expect(card).to_contain_text("needs the scope querygate:inspect")


def test_steps_show_as_they_happen_and_stop_cancels(page, model):
    sign_in(page, LENA)
    model.say("SELECT nothing FROM tickets", Reply(BY_CATEGORY, hold=threading.Event()))
    card = start(page, "Ask", "Slowly?")
    expect(card.locator(".steps li")).to_have_text(["Writing SQL", "Correcting it"])
    assert model.holding.wait(server.PATIENCE_S)
    page.get_by_role("button", name="Stop").click()
    expect(card).to_contain_text("Stopped.")
    assert model.client_left.wait(server.PATIENCE_S)


def test_a_follow_up_carries_the_earlier_question(page, model):
    sign_in(page, LENA)
    model.say(BY_CATEGORY, BY_CATEGORY, BY_CATEGORY)
    send(page, "Ask", "The first question?").get_by_role("button", name="Follow up").click()
    send(page, "Ask", "And only urgent ones?")
    assert "The first question?" in model.prompt(-1)
    send(page, "Ask", "Something else?")
    assert "The first question?" not in model.prompt(-1)


def test_blocks_and_outages_say_why(page, model):
    sign_in(page, LENA)
    model.say(*["SELECT tax_number FROM customers"] * 2)
    card = send(page, "Ask", "Tax numbers?")
    expect(card.get_by_role("alert")).to_contain_text(re.compile("Blocked.*tax_number"))

    card = send(page, "SQL", "SELECT '😀', subjekt FROM tickets")
    expect(card.locator("mark")).to_have_text("subjekt")
    expect(card.get_by_role("alert")).to_contain_text("subject")

    model.say(Raw(b"{}", status=400))
    expect(send(page, "Ask", "Anyone there?").get_by_role("alert")).to_contain_text("model")
    expect(page.locator("textarea")).to_have_value("Anyone there?")
    expect(send(page, "Ask", "x" * 2001).get_by_role("alert")).to_contain_text(re.compile("2,?000"))


def test_numbers_keep_every_digit_and_sort_by_value(page):
    sign_in(page, LENA)
    ascending = ["-10", "-9.50", "2", "9007199254740992.10", "9007199254740992.2", "9007199254740993", "NaN"]
    values = ", ".join(f"('{number}'::numeric)" for number in ascending[::-2] + ascending[1::2])
    card = send(page, "SQL", f"SELECT n FROM (VALUES (NULL), {values}) v(n)")
    card.get_by_role("button", name="n", exact=True).press("Enter")
    assert column(card, 1) == [*ascending, "null"]
    page.keyboard.press("Enter")
    assert column(card, 1) == [*reversed(ascending), "null"]
    expect(card.locator("th")).to_have_attribute("aria-sort", "descending")


def test_a_long_result_says_that_it_is_cut_and_sorts_whole(page):
    sign_in(page, LENA)
    card = send(page, "SQL", "SELECT n FROM generate_series(1, 5000) n")
    expect(card).to_contain_text("more rows than these 1,000")
    card.get_by_role("button", name="n", exact=True).dblclick()
    card.get_by_role("button", name="Show more rows").click()
    assert column(card, 1) == [str(n) for n in range(1000, 600, -1)]


def test_text_stays_text_on_the_page_and_in_csv(page):
    sign_in(page, LENA)
    texts = [MARKUP, "=1+1", " @SUM(A1)", "-2+3", 'a,"b"\nü']
    values = ", ".join(f"('{text}', -1.50)" for text in texts)
    card = send(page, "SQL", f'SELECT * FROM (VALUES {values}) v("=<i>", n)')
    assert column(card, 1) == texts
    expect(card.locator("img, b, i")).to_have_count(0)
    with page.expect_download() as download:
        card.get_by_role("button", name="Download CSV").click()
    with download.value.path().open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.reader(file))
    safe = [MARKUP, "'=1+1", "' @SUM(A1)", "'-2+3", texts[-1]]
    assert rows == [["'=<i>", "n"], *([text, "-1.50"] for text in safe)]


@pytest.mark.parametrize(
    ("sql", "chart"),
    [
        (
            "VALUES (date '2025-03-01', 2), ('2025-01-01', 1)",
            ["line", [["column2", [["2025-01-01", 1], ["2025-03-01", 2]]]]],
        ),
        (
            "VALUES ('a', 'x', 1), ('a', 'y', 2), ('b', 'y', 3)",
            ["bar", [["x", [["a", 1]]], ["y", [["a", 2], ["b", 3]]]]],
        ),
        ("VALUES (2024, 5), (2025, 7)", ["bar", [["column2", [["2024", 5], ["2025", 7]]]]]),
        ("VALUES ('a', 1), ('a', 2), ('b', 3)", None),
        ("SELECT id, name FROM customers LIMIT 5", None),
    ],
)
def test_the_chart_fits_the_rows(page, sql, chart):
    sign_in(page, LENA)
    card = send(page, "SQL", sql)
    expect(card.locator("table")).to_be_visible()
    assert (page.evaluate(CHART) if card.locator("canvas").count() else None) == chart


def test_search_cites_its_sources_now_and_in_the_history(page, model):
    sign_in(page, server.mint("alpine", "searcher", ["support"]))
    queries = (
        '{"intent": "factual", "queries": ["refund processing time in days", "money back after a return"]}'
    )
    model.say(queries, f"Within 5 days [1]. {MARKUP}")
    card = send(page, "Search", "When does a refund arrive?")
    expect(card.get_by_label("Search queries")).to_contain_text("refund processing time in days")
    expect(card.locator(".prose")).to_contain_text(MARKUP)
    expect(card).not_to_contain_text("Approving large refunds")
    card.get_by_role("button", name="Source 1").click()
    expect(page.locator(":focus")).to_contain_text("When a refund arrives")

    page.get_by_role("button", name="History").click()
    page.get_by_text("When does a refund arrive?").click()
    expect(page.get_by_label("Search queries")).to_contain_text("refund processing time in days")
    expect(page.locator(".record .prose")).to_contain_text("Within 5 days")
    expect(page.get_by_label("Sources")).to_contain_text("When a refund arrives")


def test_history_pages_through_ones_own_records(page, service):
    token = server.mint("alpine", "historian", ["support"])
    service.post("/v1/run", {"sql": "SELECT 'the oldest' AS which"}, token)
    while not service.get("/v1/audit", token).json["next"]:
        service.post("/v1/run", {"sql": "DROP TABLE tickets"}, token)
    sign_in(page, token, server.mint("alpine", "historian", ["finance"]), server.mint("alpine", "newcomer"))
    page.get_by_role("button", name="History").click()
    page.locator(".record summary").first.click()
    expect(page.get_by_role("alert")).to_contain_text("Blocked")
    for caller, shown in enumerate(["the oldestwhich", "your access has changed"]):
        page.locator("#caller").select_option(index=caller)
        page.get_by_role("button", name="Show older").click()
        page.get_by_text("the oldest").click()
        expect(page.locator(".record").last).to_contain_text(shown)
    page.locator("#caller").select_option(index=2)
    expect(page.locator("#view")).to_contain_text("will be listed here")


def test_dark_mode_and_a_phones_width(page):
    def is_dark():
        red = page.evaluate("getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0]")
        return int(red) < 128

    page.emulate_media(color_scheme="dark")
    page.set_viewport_size({"width": 360, "height": 740})
    sign_in(page, LENA)
    assert is_dark()
    for sql in (BY_CATEGORY, "SELECT * FROM tickets"):
        send(page, "SQL", sql).get_by_text("Show the SQL").click()
    for selector in ("html", ".cards"):
        assert page.locator(selector).evaluate("(box) => box.scrollWidth <= box.clientWidth")
    page.get_by_role("button", name="Dark mode").click()
    page.reload()
    assert not is_dark()
