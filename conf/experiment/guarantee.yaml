# @package _global_
# What epsilon and the height h promise, against the error, height and work that result.
experiment:
  name: guarantee
  problems: 10  # at each setting
  small: 10  # the N at which Approx is affordable
  large: 30
  epsilons: [0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1.0]
  epsilon: 0.1  # while rho varies
  small_rhos: [2, 4, 8, 16, 32, 64, 128]
  large_rhos: [4, 5, 6, 8, 12, 16, 24]
  grid:
    problem.seed: range(${experiment.problems})
    solver.time_limit: 2.0
  parts:
    epsilon_small:
      problem.n_tests: ${experiment.small}
      solver: [approx, fast_approx, branch_and_bound]
      solver.epsilon: ${experiment.epsilons}
    epsilon_large:
      problem.n_tests: ${experiment.large}
      solver: [fast_approx, branch_and_bound]
      solver.epsilon: ${experiment.epsilons}
    rho_small:
      problem.n_tests: ${experiment.small}
      problem.rho: ${experiment.small_rhos}
      solver: [approx, fast_approx, branch_and_bound]
      solver.epsilon: ${experiment.epsilon}
    rho_large:
      problem.n_tests: ${experiment.large}
      problem.rho: ${experiment.large_rhos}
      solver: [fast_approx, branch_and_bound]
      solver.epsilon: ${experiment.epsilon}
    exact_small:
      problem.n_tests: ${experiment.small}
      problem.rho: ${experiment.small_rhos}
    exact_large:
      problem.n_tests: ${experiment.large}
      problem.rho: ${experiment.large_rhos}
      solver.time_limit: 4.0
