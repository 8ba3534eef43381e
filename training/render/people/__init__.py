"""Seeded people: their bodies, and what they wear."""
