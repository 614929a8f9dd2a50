"""Picks each host's winner among its decoded candidates."""

from everytab_assets.parsing.images.frames import LAST_RESORT
from everytab_assets.stages.framework import Task


def choose_best(task: Task, decoded: str) -> str:
    """Gives the query for the table. The images join last: they are most of the bytes, and are only streamed."""
    task.db.execute(f"CREATE VIEW decoded AS {decoded}")
    # A host with no good image is told by the candidate that came nearest, which the same order finds.
    task.db.execute(f"""
        CREATE TABLE winners AS
        SELECT host, url, sha256, decoded.outcome,
            coalesce(decoded.detail, 'the first candidate ended in ' || icon_blobs.outcome) AS detail
        FROM icons JOIN icon_blobs USING (url) LEFT JOIN decoded USING (sha256)
        WHERE icons.outcome = 'ok'
        QUALIFY row_number() OVER (
            PARTITION BY host
            ORDER BY rank IS NULL, decoded.outcome IS NULL, rank = {LAST_RESORT}, kind = 'touch', rank,
                kind = 'default', position
        ) = 1
    """)
    return """
        SELECT winners.*, image, tone FROM decoded JOIN winners USING (sha256) WHERE winners.outcome = 'ok'
        UNION ALL BY NAME
        SELECT host, url, sha256, coalesce(lost.outcome, 'no_download') AS outcome, lost.detail
        FROM (SELECT host FROM host_titles WHERE outcome = 'ok') LEFT JOIN winners AS lost USING (host)
        WHERE lost.outcome IS DISTINCT FROM 'ok'
    """
