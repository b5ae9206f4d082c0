"""The released names of `labelscore.addresses`, which new code imports instead."""

from labelscore.addresses import quote_address, scheme_of, shown_address, without_link_secrets

__all__ = ["quote_address", "scheme_of", "shown_address", "without_link_secrets"]
