import json
import shutil
import zlib
from datetime import date

import pytest

from everytab_assets.model.errors import EverytabError
from everytab_assets.model.tables.linking import HOST_RANKS
from everytab_assets.operations.search import search
from everytab_assets.parsing.query import Query
from everytab_assets.stages import site, tab_bundles
from everytab_assets.stages.framework import Job
from everytab_assets.stages.release.extras import Extras, published_extras, withdraw_from_extras
from everytab_assets.stages.search_index import graph_files, holders, search_files, tabs, term_lists
from everytab_assets.storage.extras import holders_folder
from everytab_assets.storage.takedowns import Takedown, Takedowns
from everytab_assets_tests.linked import config_of, index, page, run_stages, store_pages, workspace_in
from everytab_assets_tests.searchable import crowd, crowd_queries
from everytab_assets_tests.tables import BUILD, read_rows

FAMILY = ["leaving.org", "www.leaving.org", "a.b.leaving.org"]
CROWD = [
    *crowd(900),
    *(page(host, "Goodbye", ["h1.test", "www.h0.test"]) for host in FAMILY),
    page("notleaving.org", "Goodbye", FAMILY),
]
SMALL_PAGES = {"search_page_bytes": 6000, "bundle_bytes": 20_000}


@pytest.fixture(scope="module")
def built_home(tmp_path_factory):
    """Every batch, pile and part is tiny, as a full crawl would find them."""
    home = tmp_path_factory.mktemp("crowd")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tabs, "_BATCH", 100)
        patch.setattr(term_lists, "_BATCH", 100)
        patch.setattr(holders, "_PART_TABS", 200)
        patch.setattr(search_files, "_PART_KEYS", 8)
        patch.setattr(graph_files, "_PAGE_BYTES", 10_000)
        patch.setattr(graph_files, "PILE_NUMBERS", 1000)
        assert index(store_pages(workspace_in(home, **SMALL_PAGES), CROWD, shards=2)).tally.kept == len(CROWD)
    return home


@pytest.fixture
def job(built_home, tmp_path):
    shutil.copytree(built_home, tmp_path / "copy")
    return Job(workspace_in(tmp_path / "copy", **SMALL_PAGES), BUILD, 2)


def found(job, text, config=None):
    return [entry.host for entry in search(job.workspace.site, (config or config_of(job)).search, text)]


def files(job, *folders):
    return {key: job.workspace.site.get(key) for folder in folders for key in job.workspace.site.sizes(folder)}


def records(job):
    pages = files(job, f"{config_of(job).graph}/pages")
    return {each["tab"][0]: each | {"key": key} for key, content in pages.items() for each in json.loads(content)}


def test_every_host_comes_first_for_its_own_name(job):
    config, hosts = config_of(job), [each["host"] for each in CROWD[::16] + CROWD[-4:]]
    assert [found(job, host, config)[0] for host in hosts] == hosts


def test_whole_words_find_what_a_scan_of_every_title_finds(job):
    config, compared = config_of(job), 0
    for text in crowd_queries(CROWD, 36):
        query, results = Query.parse(text), found(job, text, config)
        matches = {each["host"]: each for each in CROWD if query.score(each["host"], each["title"], 0) is not None}
        whole = {host for host in matches if set(text.split()) <= set(matches[host]["title"].split())}
        assert set(results) <= matches.keys(), text
        assert results or not matches, text
        if len(matches) <= 100:
            assert whole <= set(results), text
            compared += len(whole)
    assert compared > 150


def test_a_prefix_too_wide_to_read_gives_the_best_ranked_of_all_its_words(job):
    best = [row["host"] for row in read_rows(job, HOST_RANKS, "position")[:10]]
    assert set(best) <= set(found(job, "h")[:12])


def test_a_word_lists_only_the_best_ranked_and_the_rest_are_counted(make_workspace):
    pages = [page(host, links=["b.a"] * (host != "b.a")) for host in ("a.a", "a.b", "b.a", "b.b", "a.a.b", "b.a.b")]
    job = store_pages(make_workspace(most_tabs_per_word=2), pages)
    tally = index(job).tally
    assert tally.balanced and tally.outcomes["host_only"] >= 3
    assert "b.a" not in tally.examples["host_only"]
    assert [found(job, host)[0] for host in tally.examples["host_only"]] == tally.examples["host_only"]


def test_pages_grow_rather_than_pass_the_most_files(make_workspace, monkeypatch):
    monkeypatch.setattr(search_files, "MOST_PAGES", 10)
    job = store_pages(make_workspace(search_page_bytes=1000), CROWD[:200])
    assert 5 < len(files(job, f"{index(job).facts['search']}/pages")) <= 10
    assert found(job, "h100.test")[0] == "h100.test"


def test_the_graph_has_each_tabs_best_neighbours_where_the_format_says(job):
    folder, graph = config_of(job).graph, records(job)
    root = json.loads(job.workspace.site.get(f"{folder}/index.json"))
    position = {row["host"]: row["position"] for row in read_rows(job, HOST_RANKS)}
    assert graph.keys() == position.keys() and root["pages"] > 10
    assert max(record["from_count"] for record in graph.values()) > 100
    for each in CROWD:
        host, record = each["host"], graph[each["host"]]
        assert record["key"] == f"{folder}/pages/{zlib.crc32(host.removeprefix('www.').encode()) % root['pages']}.json"
        for way, hosts in ("to", each["links"]), ("from", [other["host"] for other in CROWD if host in other["links"]]):
            assert record[way] == [graph[other]["tab"] for other in sorted(hosts, key=position.get)[:100]]
            assert record[f"{way}_count"] == len(hosts)
        _, shard, bundle, offset, length = record["tab"]
        tab = job.workspace.site.read(f"{root['folders'][shard]}/tabs/{bundle}.json", offset, length)
        assert (json.loads(tab)["host"], record["position"]) == (host, position[host])


def takedown(host, subdomains=False):
    return Takedowns(entries=(Takedown(host=host, subdomains=subdomains, since=date(2026, 12, 25)),))


@pytest.mark.parametrize(
    ("host", "subdomains", "gone"),
    [("leaving.org", False, FAMILY[:1]), ("leaving.org", True, FAMILY), ("www.h0.test", False, ["www.h0.test"])],
)
def test_a_takedown_rewrites_just_the_files_that_name_the_host(job, host, subdomains, gone):
    config = config_of(job)
    before = files(job, "search", "graph")
    job.store.delete_folder("crawls")
    changed = withdraw_from_extras(job.workspace, config, takedown(host, subdomains))

    def naming(contents, hosts):
        return {key for key, content in contents.items() if any(f'"{each}"'.encode() in content for each in hosts)}

    after, staying = files(job, "search", "graph"), [*sorted(set(FAMILY) - set(gone)), "notleaving.org"]
    assert set(changed) == naming(before, gone) == {key for key in before if before[key] != after[key]}
    assert not naming(after, gone)
    assert sorted(found(job, "goodbye", config)) == sorted(staying)
    assert withdraw_from_extras(job.workspace, config, takedown(host, subdomains)) == []


def test_a_takedown_that_cannot_be_carried_out_says_so(job):
    config = config_of(job)
    job.store.delete_folder(holders_folder(config.graph))
    with pytest.raises(EverytabError, match=f"no host can be taken out of {config.graph}"):
        withdraw_from_extras(job.workspace, config, takedown("leaving.org"))


def test_a_lost_file_is_made_again_and_a_takedown_is_not_undone(workspace):
    job = store_pages(workspace, CROWD[-4:])
    index(job)
    config = config_of(job)
    withdraw_from_extras(workspace, config, takedown("leaving.org"))
    before = files(job, "search", "graph")
    workspace.site.delete([f"{config.search[0]}/keys/0.json"])
    assert published_extras(job) == Extras()
    index(job)
    assert config_of(job) == config and files(job, "search", "graph") == before


def test_an_index_is_not_offered_with_other_bundles_or_when_turned_off(make_workspace):
    job = store_pages(make_workspace(), [page("a.com", "Old")])
    assert published_extras(job) == Extras()
    index(job)
    old = config_of(job)
    assert published_extras(Job(make_workspace(search=False), BUILD, 1)) == Extras()
    run_stages(store_pages(job.workspace, [page("a.com", "New")]), tab_bundles.STAGE, site.STAGE)
    assert published_extras(job) == Extras()
    index(job)
    assert (found(job, "new"), found(job, "old"), found(job, "old", old)) == (["a.com"], [], ["a.com"])


@pytest.mark.parametrize("pages", [[], [page("a.com", links=["b.com"]), page("b.com")]], ids=["no hosts", "no icons"])
def test_a_wall_with_no_tabs_gets_an_empty_index(make_workspace, pages):
    job = store_pages(make_workspace(require_icon=True), pages)
    assert index(job).tally.input == 0
    assert (found(job, "a.com"), records(job)) == ([], {})
