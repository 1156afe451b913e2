"""Checking, repairing and guarding histories."""
