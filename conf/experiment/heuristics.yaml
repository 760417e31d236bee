# @package _global_
# Greedy trees, stopped or pruned, and FastApprox against the proven optimum.
experiment:
  name: heuristics
  problems: 30  # at each setting
  sizes: [5, 10, 20, 50, 100, 1000]
  # These two vary at the default N = 10, where every optimum is in reach.
  rhos: [4, 8, 16, 32, 64, 128]
  noises: [0.0, 0.05, 0.1, 0.2, 0.3, 0.4]
  decoys: [2, 4, 8, 16, 32, 64]
  rare_pairs: [2, 4, 6, 8, 12, 16]
  grid:
    solver: [greedy, fast_approx]
    solver.criterion: [information_gain, gain_ratio, gini, expected_cost]
    solver.prune: [true, false]
    solver.epsilon: 0.1
    problem.seed: range(${experiment.problems})
  parts:
    size: &size
      problem.n_tests: ${experiment.sizes}
    rho: &rho
      problem.rho: ${experiment.rhos}
    noise: &noise
      problem.noise: ${experiment.noises}
    decoys: &decoys
      problem: {_target_: dtexp.experiments.greedy_traps.decoys, size: 2}
      problem.size: ${experiment.decoys}
      solver: greedy  # FastApprox needs Hamming loss
    rare_pairs: &rare_pairs
      problem: {_target_: dtexp.experiments.greedy_traps.rare_pairs, size: 2}
      problem.size: ${experiment.rare_pairs}
    size_exact: {<<: *size, solver: branch_and_bound, solver.epsilon: 0.0}
    rho_exact: {<<: *rho, solver: branch_and_bound, solver.epsilon: 0.0}
    noise_exact: {<<: *noise, solver: branch_and_bound, solver.epsilon: 0.0}
    decoys_exact: {<<: *decoys, solver: branch_and_bound, solver.epsilon: 0.0}
    rare_pairs_exact: {<<: *rare_pairs, solver: branch_and_bound, solver.epsilon: 0.0}
