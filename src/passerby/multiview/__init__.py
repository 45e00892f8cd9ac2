"""Several cameras: their geometry and clocks, shared identities, and following in all views."""
