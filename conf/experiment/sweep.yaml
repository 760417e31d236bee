# @package _global_
# The grid that the command line gives, and nothing more.
experiment:
  name: sweep
