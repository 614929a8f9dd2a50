import pytest
from hypothesis import given
from hypothesis import strategies as st

from everytab_assets.parsing.blocklist import Blocklist, unread_lines

PLAIN = "a.test\nb.test\n"
FORMS = {
    "comments and capitals": b"# see c.test\n\n  A.Test.  # like d.test\n; e.test\nb.test // f.test",
    "a hosts file": b"127.0.0.1 localhost localhost.localdomain\n::1 ip6-localhost\n0.0.0.0\ta.test b.test\n",
    "pasted URLs": b"https://a.test/x?y=c.test#z\nhttp://user@b.test:8080\n",
    "wildcards": b"*.a.test\n.b.test\n",
    "Adblock": b"[Adblock Plus]\n! c.test\n||a.test^\n||b.test^$all\n@@||d.test^\ne.test##.ad\n||f.test/ad.js\n",
    "dnsmasq": b"address=/a.test/0.0.0.0\nlocal=/b.test/\n",
    "a spreadsheet": b'Domain;Added;Score\r\n"a.test";01.02.2024;1.5\r\nb.test;2024-02-01 10:30;2\r\n',
    "one line": b"a.test, b.test",
    "Windows": PLAIN.replace("\n", "\r\n").encode("utf-8-sig"),
    "old Mac": PLAIN.replace("\n", "\r").encode(),
    "UTF-16": PLAIN.encode("utf-16"),
    "UTF-16 with no BOM": PLAIN.encode("utf-16-le"),
}


@pytest.mark.parametrize("text", FORMS.values(), ids=FORMS)
def test_a_list_means_the_same_in_any_form(text):
    assert Blocklist.parse([text]).domains == {"a.test", "b.test"}


@pytest.mark.parametrize("codec", ["utf-8", "cp1252"])
def test_a_unicode_name_blocks_its_ascii_form(codec):
    assert "xn--bcher-kva.test" in Blocklist.parse(["Bücher.test".encode(codec)])


def test_a_name_blocks_what_is_under_it_and_nothing_else():
    blocklist = Blocklist.parse([b"a.test\n192.0.2.1", b"*.xxx\ntest"])
    hosts = ["a.test", "x.y.a.test.", "192.0.2.1", "b.xxx", "aa.test", "a.test.example", "b.test", "192.0.2.10"]
    assert [host for host in hosts if host in blocklist] == hosts[:4]


def test_lines_that_name_no_host_are_reported():
    assert unread_lines(b"# fine\na.test\nnot a host\n\n/ads/*\n") == [(3, "not a host"), (5, "/ads/*")]


@given(st.one_of(st.binary(), st.text("a.:/|^#*@[]é \t0").map(str.encode)))
def test_a_stray_line_never_hides_the_next(junk):
    assert "a.test" in Blocklist.parse([b"# list\n" + junk + b"\na.test\n"])
