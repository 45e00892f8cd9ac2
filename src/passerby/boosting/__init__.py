"""The classifier of registered bands, such as visible and thermal, fused by boosting."""
