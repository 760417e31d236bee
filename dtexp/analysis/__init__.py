"""Understand a tree, trade test cost against error, and follow one case."""
