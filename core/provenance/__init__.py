"""Where a line of memory came from, and whether it has worked since."""
