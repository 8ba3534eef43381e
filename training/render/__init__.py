"""Rendered people with exact labels. docs/rendering.md says how to use it."""
