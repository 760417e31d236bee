# @package _global_
# The paper's claims on accuracy, on many more problems and much larger ones.
experiment:
  name: scale
  problems: 200  # of each size
  sizes: [5, 6, 7, 10, 20, 30, 50, 100, 300, 1000]
  epsilons: [0.1, 0.2]
  grid:
    problem.n_tests: ${experiment.sizes}
    problem.seed: range(${experiment.problems})
  parts:
    exact:
      solver: branch_and_bound
    ascending:
      solver: fast_approx
      solver.epsilon: ${experiment.epsilons}
    listed_small:
      solver: fast_approx
      solver.order: listed
      solver.epsilon: ${experiment.epsilons}
      at_most: {problem.n_tests: 10}
    # With more tests, the listed order is affordable only at a loose epsilon.
    listed_large:
      solver: fast_approx
      solver.order: listed
      solver.epsilon: ${experiment.epsilons}
      at_least: {problem.n_tests: 11, solver.epsilon: 0.2}
      at_most: {problem.n_tests: 30}
