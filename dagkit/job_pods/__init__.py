"""Job pods: what they look like, and starting, following and removing them."""
