"""Corrections, which change or add to the ground truth of the items that they name.

A project is first counted without them, which settles its reading and shows its items and classes.
`finding` and `resolving` then check each correction against those, `counting` has the blocks that
they touch counted again, and `applying` writes them into a block.
"""
