# @package _global_
# Section 5 of the paper: time and error of FastApprox against the exact solvers.
experiment:
  name: paper
  sizes: [5, 6, 7, 10, 20, 30, 50, 100]
  problems: 10  # of each size
  epsilons: [0.1, 0.2]
  accuracy_up_to: 30  # the largest size in the paper's Figs. 7 and 8
  grid:
    problem.n_tests: ${experiment.sizes}
    problem.seed: range(${experiment.problems})
  parts:
    exact:
      solver: branch_and_bound
    exact_g:
      solver: branch_and_bound
      solver.bound: entropy
      at_most:
        problem.n_tests: ${experiment.accuracy_up_to}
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
