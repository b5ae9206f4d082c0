"""Redis emulated by fakeredis, for a machine that has none, with its events kept on disk."""
