from everytab_assets_tests.net.webs import web

__all__ = ["web"]
