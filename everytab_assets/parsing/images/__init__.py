"""From a downloaded file to the icon that is published. Imports are kept light: each shard starts a process on them."""
