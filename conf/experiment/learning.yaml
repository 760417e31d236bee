# @package _global_
# Trees learned from labelled rows: the solver's against the classic learners, by cross-validation.
experiment:
  name: learning
  extras: [learn]
  # A set bundled with scikit-learn, a generator to sample (led, paper), the path of a file whose last column is the
  # class, or {path: FILE, target: COLUMN, costs: FILE, categorical: [COLUMN], ignore: [COLUMN]}.
  data: [iris, wine, breast_cancer, digits, led, paper]
  rhos: [4, 16, 64, 256]
  grid:
    problem: {_name_: rows, _target_: dtexp.experiments.learning_runs.dataset, source: iris, n_rows: 500, seed: 0}
    problem.source: ${experiment.data}
    solver: {_target_: dtexp.experiments.learning_runs.cross_validate, learner: sequential, rho: null, folds: 5}
  parts:
    cost_aware:
      solver.learner: [sequential, independent, rows, tuned CART]
      solver.rho: ${experiment.rhos}
    # These never see rho, so one run serves for all its values.
    classic:
      solver.learner: [ID3, C4.5, LTree, CART, forest]
