"""From a file or a frame to grids of cells, within the limits on what a file may unpack to."""
