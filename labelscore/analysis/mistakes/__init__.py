"""The items behind the scores: labelers' errors, and the reviewer's."""
