# The paper's Fig. 4.
defaults:
  - _common
  - _self_

method: approx
epsilon: 0.1
