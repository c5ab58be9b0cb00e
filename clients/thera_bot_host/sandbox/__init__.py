"""Builds and plays a bot that nobody trusts. docs/sandbox.md says what holds it, and what not."""
