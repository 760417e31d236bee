# @package _global_
defaults:
  - override /solver: toy

experiment:
  name: parts
  module: toy_study
  numbers: [1, 2]
  grid:
    problem.rho: [4, 8]
  parts:
    all:
      solver.number: ${experiment.numbers}
    few:
      solver.number: range(5)
      at_most: {problem.rho: 4}
      at_least: {solver.number: 2}
