defaults:
  - problem: paper
  - solver: branch_and_bound
  - backend: local
  - _self_
  - experiment: sweep

output_dir: null  # by default, a folder in outputs/ that belongs to this command line
resume: true  # reuse the folder's finished runs

experiment:
  name: ???
  module: dtexp.experiments.${.name}
  extras: []
  grid: {}
  parts: {}
