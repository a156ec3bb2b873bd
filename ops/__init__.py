"""The Python behind make."""
