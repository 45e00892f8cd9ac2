"""Shared identities: people tracked on the ground from the boxes of all views."""
