# The paper's Fig. 5.
defaults:
  - _common
  - _self_

method: fast_approx
epsilon: 0.1
order: ascending  # ascending or listed
