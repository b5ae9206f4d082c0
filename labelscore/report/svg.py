"""A report's matrices and plots as one SVG file, one below the other."""

import re

from labelscore.report.html import template
from labelscore.report.parts import Report
from labelscore.report.pictures import MOST_IN_A_FILE, caption_of, pictures_of

# XML cannot hold these, not even as character references.
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def render(report: Report) -> str:
    """Draw the pictures on white, with text as text. The file has no script and no link."""
    pictures = pictures_of(report)
    caption = caption_of(report, len(pictures[MOST_IN_A_FILE:]))
    drawn = template("pictures.svg", pictures=pictures[:MOST_IN_A_FILE], caption=caption)
    return _NOT_IN_XML.sub("\N{REPLACEMENT CHARACTER}", drawn)
