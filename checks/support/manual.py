"""Reads the manual's tables."""

import re

from support.command import CHECKOUT


def table(page, heading):
    """The rows of the table whose first column has this heading, each as the names in `code` of each cell."""
    text = (CHECKOUT / "docs" / page).read_text()
    body = re.search(rf"^\| {heading} \|.*\n.*\n((?:\|.*\n)+)", text, re.MULTILINE)[1]
    return [[re.findall(r"`([^`]+)`", cell) for cell in row.split("|")[1:-1]] for row in body.splitlines()]
