"""Drafting a first map from what a repository holds."""
