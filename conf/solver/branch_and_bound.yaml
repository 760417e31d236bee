# Exact at epsilon 0.
defaults:
  - _common
  - _self_

method: branch_and_bound
epsilon: 0.0
bound: noise  # entropy (the paper's G), huffman or noise
threads: 1  # the other cores have workers of their own
