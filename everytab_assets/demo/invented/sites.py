"""Puts names, logos, links and mishaps together."""

import base64
import re
import unicodedata
from dataclasses import replace
from itertools import accumulate
from random import Random

from everytab_assets.demo.invented.languages import BRAND_TITLES, LANGUAGES, NEGLECTED_TITLES, TRADE_PICTURES
from everytab_assets.demo.invented.logos import draw_logo, save_as
from everytab_assets.demo.invented.mishaps import with_mishap
from everytab_assets.demo.site import Reply, Site

CDN = "cdn.sitebuilder.example"
_SYLLABLES = re.findall("..", "babodadufefihahejokelulelilomamimoneninopepoqurerisasotetovaviwayozazu")
_FORMATS = {"ico": 40, "png": 36, "svg": 14, "gif": 3, "jpg": 3, "webp": 4}
_HUBS = 12


def invent_sites(count: int = 3000, seed: int = 1) -> list[Site]:
    """`count` crawled sites, and the CDN that some of them share. The same seed gives the same sites."""
    random = Random(seed)
    on_cdn = {"/default.png": Reply(save_as(draw_logo(random, "s", "cube"), "png", 32))}
    sites: dict[str, Site] = {}
    communities: dict[str, list[str]] = {}
    while len(sites) < count:
        site, community, logo = _identity(random)
        if site.host not in sites:
            sites[site.host] = _with_icon(random, site, logo, on_cdn)
            communities.setdefault(community, []).append(site.host)
    links = _links(random, list(sites), list(communities.values()))
    linked = [replace(site, links=links[host]) for host, site in sites.items()]
    cdn = Site(CDN, replies=on_cdn, crawled=False)
    return [*linked[:_HUBS], *(with_mishap(random, site) for site in linked[_HUBS:]), cdn]


def _identity(random: Random) -> tuple[Site, str, bytes]:
    """A site without its icon, the community that it links within, and its logo."""
    (language,) = random.choices(LANGUAGES, [language.share for language in LANGUAGES])
    brand = "".join(random.choices(_SYLLABLES, k=random.choice([2, 3]))) + random.choice(["", "", "n", "x", "ly", "r"])
    title: str | None
    if language.code == "en" and random.random() < 0.5:
        picture, pattern = random.choice(BRAND_TITLES)
        label, title, community = brand, pattern.format(brand.title()), "online"
    else:
        trade, name = random.randrange(len(TRADE_PICTURES)), random.choice(language.names)
        picture, title = random.choice(TRADE_PICTURES[trade]), language.trades[trade].format(name)
        label = _slug(title) if _slug(name) else brand
        community = f"{language.code}-{trade % 3}" if language.code == "en" else language.code
        motto, bar = random.choice(language.mottos), random.choice("|-–·")
        title = random.choices([title, f"{title} {bar} {motto}", f"{motto} {bar} {title}"], [4, 5, 1])[0]
    if random.random() < 0.025:
        title = random.choice(NEGLECTED_TITLES)
    site = Site(
        host=f"{random.choice(['', '', 'www.'])}{label}.{random.choice(['test', 'example'])}",
        title=title,
        scheme="http" if random.random() < 0.08 else "https",
        charset=language.old_charset if random.random() < 0.15 else "utf-8",
        headers={"X-Frame-Options": "SAMEORIGIN"} if random.random() < 0.35 else {},
    )
    return site, community, draw_logo(random, label[0], picture)


def _slug(text: str) -> str:
    plain = unicodedata.normalize("NFKD", text.lower()).encode("ascii", "ignore").decode()
    return "-".join(re.findall("[a-z]+", plain))


def _with_icon(random: Random, site: Site, logo: bytes, on_cdn: dict[str, Reply]) -> Site:
    (extension,) = random.choices(list(_FORMATS), list(_FORMATS.values()))
    icon = save_as(logo, extension, random.choice([32, 32, 32, 48, 64]))
    where = random.random()
    if where < 0.01:
        return replace(site, icon_href=f"https://{CDN}/default.png")
    if where < 0.05:
        path = f"/{site.host}/icon.{extension}"
        on_cdn[path] = Reply(icon)
        return replace(site, icon_href=f"https://{CDN}{path}")
    if where < 0.07:
        return replace(site, icon_href=f"data:image/svg+xml;base64,{base64.b64encode(logo).decode()}")
    if extension == "ico" or where < 0.2:
        return replace(site, icon=icon)
    return replace(site, icon=icon, icon_href=f"/{random.choice(['favicon', 'img/logo', 'static/icon'])}.{extension}")


def _links(random: Random, hosts: list[str], communities: list[list[str]]) -> dict[str, list[str]]:
    """Most links stay in a community and favour its older sites; a few hubs are linked from everywhere."""
    links = {}
    for members in communities:
        popularity = list(accumulate(1 / (rank + 2) for rank in range(len(members))))
        for host in members:
            chosen = random.choices(members, cum_weights=popularity, k=random.randint(1, 6))
            chosen += random.choices(hosts[:_HUBS], k=random.choice([0, 0, 0, 1]))
            chosen += random.choices(hosts, k=int(random.random() < 0.1))
            links[host] = sorted(set(chosen) - {host})
    return links
