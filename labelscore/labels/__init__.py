"""The one in-memory form of labels, which every source gives and scoring takes."""
