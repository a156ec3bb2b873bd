"""The platform without Docker."""
