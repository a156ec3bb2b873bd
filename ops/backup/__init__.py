"""Saving and restoring the metadata database."""
