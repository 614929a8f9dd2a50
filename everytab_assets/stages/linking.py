"""The stages behind links, ranks and search, in order. They follow the wall's, which never wait for them."""

from everytab_assets.stages import host_links, host_ranks, search_index

LINKING_STAGES = (host_links.STAGE, host_ranks.STAGE, search_index.STAGE)
