"""EveryTab: a wall of every tab on the internet, built from Common Crawl."""
