"""From the files that users hold to a split `Dataset`."""
