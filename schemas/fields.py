"""The released names of `labelscore.models.fields`, which new code imports instead."""

from labelscore.models.fields import known_fields, plain_name

__all__ = ["known_fields", "plain_name"]
