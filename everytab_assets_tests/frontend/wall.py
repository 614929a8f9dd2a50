"""What a visitor sees of the wall, and does to it."""

from playwright.sync_api import Locator, Page

# Row by row, the hosts of the tabs in the window; null while any of it is bare.
IN_VIEW = """() => {
  const boxes = [...document.querySelectorAll('[role=tab]')].map((tab) => [tab.getBoundingClientRect(), tab])
    .filter(([box]) => box.bottom > 0 && box.top < innerHeight);
  const area = boxes.reduce(
    (sum, [box]) => sum + box.width * (Math.min(box.bottom, innerHeight) - Math.max(box.top, 0)), 0);
  const full = Math.abs(area - innerWidth * innerHeight) < innerWidth;
  return full || !document.getElementById('end').hidden ? boxes.map(([, tab]) => tab.dataset.host) : null;
}"""

_TO_THE_END = """async () => {
  const seen = new Map();
  for (let last = false; !last; ) {
    last = !document.getElementById('end').hidden && scrollY + innerHeight >= document.body.scrollHeight - 1;
    for (const tab of document.querySelectorAll('[role=tab]')) seen.set(+tab.ariaPosInSet, tab.dataset.host);
    scrollBy(0, innerHeight);
    await new Promise(requestAnimationFrame);
    if (performance.now() > 60000) throw new Error('The wall never ended');
  }
  return [...seen].sort((a, b) => a[0] - b[0]).map(([, host]) => host);
}"""


def in_view(page: Page) -> list[str]:
    """Waits until tabs cover the window, or have run out."""
    page.evaluate("() => new Promise(requestAnimationFrame)")
    return list(page.wait_for_function(IN_VIEW).json_value())


def scroll_to_the_end(page: Page) -> list[str]:
    """Every host passed on the way, in order."""
    return list(page.evaluate(_TO_THE_END))


def tab_of(page: Page, host: str) -> Locator:
    return page.locator(f'[role=tab][data-host="{host}"]')


def focused_host(page: Page) -> str | None:
    return page.evaluate("() => document.activeElement.dataset.host")  # type: ignore[no-any-return]
