import io

import pytest
from PIL import Image

from everytab_assets.demo import invent_sites, plain_icon, plain_sites


@pytest.fixture(scope="module")
def sites():
    return invent_sites(400)


def test_a_seed_decides_the_sites():
    assert invent_sites(20, seed=5) == invent_sites(20, seed=5) != invent_sites(20, seed=6)


def test_hosts_are_distinct_and_reserved_and_links_stay_among_them(sites):
    hosts = {site.host for site in sites}
    assert len(hosts) == len(sites) == 401
    assert all(host.endswith((".test", ".example")) for host in hosts)
    assert {link for site in sites for link in site.links} <= hosts


def test_no_site_leads_off_this_machine_or_makes_anyone_wait(sites):
    assert {site.address for site in sites} <= {None, "127.0.0.1", "127.0.0.2"}
    assert not any(reply.delay for site in sites for reply in site.replies.values())


def test_icons_come_in_every_common_format_and_pages_in_many_charsets(sites):
    rasters = [site.icon for site in sites if site.icon and not site.icon.startswith(b"<svg")]
    assert {Image.open(io.BytesIO(icon)).format for icon in rasters} == {"ICO", "PNG", "GIF", "JPEG", "WEBP"}
    assert len({site.charset for site in sites}) > 5


def test_plain_sites_have_icons_that_differ_in_their_pixels():
    assert len({Image.open(io.BytesIO(site.icon)).tobytes() for site in plain_sites(50)}) == 50
    assert Image.open(io.BytesIO(plain_icon(1, 48))).size == (48, 48)
