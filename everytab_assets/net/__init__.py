"""HTTP, DNS, and the manners and guards around them."""
