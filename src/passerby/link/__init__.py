"""From boxes to identities."""
