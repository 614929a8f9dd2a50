from concurrent.futures import ThreadPoolExecutor

from playwright.sync_api import expect

from everytab_assets.demo import Site
from everytab_assets.model.packaged import packaged
from everytab_assets_tests.frontend.chromium import PHONE, launch_chromium
from everytab_assets_tests.sources.conftest import served_registry

TOKEN = "the-operators-own-token"
TITLE = "<img src=x onerror=alert(1)>"
WAIT_MS = 60_000


def test_a_visitor_adds_a_site_that_reaches_the_wall_and_the_operator_removes_it(everytab):
    everytab.web.put(Site("mine.test", TITLE), Site("other.test", "Other"))
    everytab.configure(registry_token=TOKEN)
    everytab("sites", "add", "other.test")
    with served_registry(everytab.workspace) as url, launch_chromium() as browser:
        page, errors = browser.new_page(**PHONE), []
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda line: "Content Security Policy" in line.text and errors.append(line.text))

        def press(button, answer):
            page.get_by_role("button", name=button).click()
            expect(page.get_by_role("status")).to_contain_text(answer, timeout=WAIT_MS)

        page.goto(url)
        page.get_by_label("Site", exact=True).fill("<b>no site")
        press("Add", '"<b>no site" is not a host name')
        page.get_by_label("Site", exact=True).fill("https://Mine.test/about?x=1")
        page.keyboard.press("Enter")
        expect(page.get_by_role("status")).to_contain_text("Added mine.test", timeout=WAIT_MS)
        press("Add", "mine.test is already registered")
        press("Refresh", "Asked for mine.test")
        press("Refresh", "Try again in")
        press("Check", "waiting")

        with ThreadPoolExecutor(1) as pool:  # Playwright keeps this thread's event loop to itself.
            pool.submit(everytab.run, "own").result()
        press("Check", "was last fetched")
        expect(page.locator("#preview")).to_have_text(TITLE)
        assert everytab.titles() == {"mine.test": TITLE, "other.test": "Other"}

        page.get_by_text("Remove a site").click()
        for token, answer in (("a guess", "needs the operator's token"), (TOKEN, "Its registration has ended")):
            page.get_by_label("Operator's token").fill(token)
            press("Remove", answer)
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        page.evaluate(packaged("frontend/node_modules/axe-core/axe.min.js").read_text())
        for scheme in ("dark", "light"):
            page.emulate_media(color_scheme=scheme)
            expect(page.locator("html")).to_have_attribute("data-theme", scheme, timeout=WAIT_MS)
            assert page.evaluate("async () => (await axe.run()).violations.map((each) => each.id)") == []

        page.get_by_role("link", name="The wall").click()
        expect(page.get_by_role("tab").first).to_have_attribute("data-host", "other.test", timeout=WAIT_MS)
    assert everytab.tabs().keys() == {"other.test"}
    assert not errors
