"""An invented crawl and the loopback web that serves its icons."""
