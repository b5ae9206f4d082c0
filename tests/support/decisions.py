"""What a result says of how its input was read."""


def decided(result):
    """Each point of the reading, by its code."""
    return {point.code: point for point in result.reading}
