"""The operator's blocklist and the takedown list, as one test on host names."""

import hashlib
from typing import Any

import pyarrow as pa

from everytab_assets.parsing.blocklist import Blocklist
from everytab_assets.stages.framework.task import Job
from everytab_assets.storage.takedowns import read_takedowns
from everytab_assets.storage.workspace import Database, Workspace


def exclusions_digest(job: Job) -> dict[str, Any]:
    """For `Stage.depends_on`."""
    digest = hashlib.sha256(repr(read_takedowns(job.store).entries).encode())
    for path in job.settings.blocklist:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return {"exclusions": digest.hexdigest()[:16]}


def load_blocklist(workspace: Workspace) -> Blocklist:
    """The domains that get no request at all: the operator's, and those taken down with their subdomains."""
    removed = "\n".join(entry.host for entry in read_takedowns(workspace.store).entries if entry.subdomains)
    return Blocklist.parse([*(path.read_bytes() for path in workspace.settings.blocklist), removed.encode()])


def create_excluded(db: Database, workspace: Workspace, names: str) -> None:
    """Fills the table `excluded(name, detail)` with the excluded ones among a query's one column of host names."""
    exact = [entry.host for entry in read_takedowns(workspace.store).entries if not entry.subdomains]
    domains = load_blocklist(workspace).column
    db.execute("CREATE OR REPLACE TABLE excluded (name VARCHAR, detail VARCHAR)")
    if not exact and not len(domains):
        return
    db.register("exact_names", pa.table({"name": pa.array(exact, pa.string())}))
    db.register("blocked_domains", pa.table({"domain": domains}))
    db.execute(f"""
        INSERT INTO excluded
        WITH names(name) AS NOT MATERIALIZED ({names}),
        parents AS (
            SELECT name, unnest([array_to_string(labels[i:], '.') FOR i IN range(1, len(labels) + 1)]) AS domain
            FROM (SELECT name, string_split(name, '.') AS labels FROM names)
        )
        SELECT name, min(detail) FROM (
            SELECT name, 'listed as ' || domain AS detail FROM parents SEMI JOIN blocked_domains USING (domain)
            UNION ALL SELECT name, 'taken down' FROM names SEMI JOIN exact_names USING (name)
        ) GROUP BY name
    """)
    db.unregister("exact_names")
    db.unregister("blocked_domains")
