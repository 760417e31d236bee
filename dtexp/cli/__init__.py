"""The commands `dtexp` and `dtexp-run`."""
