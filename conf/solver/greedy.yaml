# One test at a time, by a criterion.
defaults:
  - _common
  - _self_

method: greedy
criterion: information_gain  # information_gain, gain_ratio, gini or expected_cost
prune: true
