"""Speed and memory, measured on generated input."""
