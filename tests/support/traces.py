"""Searching files for what should be gone."""

import subprocess


def files_with(text, folder):
    """The names of the files under a folder that hold this text.

    Another process looks, since closing a file would drop this one's SQLite locks on it.
    """
    found = subprocess.run(["grep", "-rlaF", text, folder], capture_output=True, text=True)
    return sorted(line.rpartition("/")[2] for line in found.stdout.splitlines())
