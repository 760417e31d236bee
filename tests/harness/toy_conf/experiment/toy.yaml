# @package _global_
defaults:
  - override /solver: toy

experiment:
  name: toy
  module: toy_study
