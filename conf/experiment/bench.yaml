# @package _global_
# Time, memory and proven gap of the default solver, what each bound adds, and two outside solvers beside it.
backend:
  workers: 1  # for quiet timings

experiment:
  name: bench
  extras: [peers, learn]
  problems: 3  # at each setting
  problems_a_size: 20  # as these are quick, with a heavy tail
  sizes: [5, 10, 20, 50, 100, 1000, 10000]
  # These three vary at N = 100.
  states: [4, 8, 16, 32, 64]
  rhos: [2, 4, 8, 16, 32]
  noises: [0.0, 0.05, 0.1, 0.2, 0.3]
  peer_sizes: [3, 4, 5, 7, 10]
  # Rows sampled from a generator (led, paper-10, paper-12), or the path of a CSV file: binary features, then the class.
  rows: [led, paper-10, paper-12]
  row_rhos: [8, 32]
  grid:
    problem.seed: range(${experiment.problems})
    solver:
      _name_: dtexp
      _target_: dtexp.experiments.bench_runs.solve
      time_limit: 2.0
      bound: noise
      threads: 1
      trace: false
  parts:
    size:
      problem.n_tests: ${experiment.sizes}
      problem.seed: range(${experiment.problems_a_size})
    states:
      problem.n_tests: 100
      problem.n_states: ${experiment.states}
    rho:
      problem.n_tests: 100
      problem.rho: ${experiment.rhos}
    noise:
      problem.n_tests: 100
      problem.noise: ${experiment.noises}

    anytime:
      problem:
        - &case {_name_: many states, _target_: dtexp.experiments.bench_problems.case, seed: 0, n_tests: 100,
                 n_states: 64, rho: 16, noise: 0.1, least_noise: 0.0, twins: 0}
        - {<<: *case, _name_: dear errors, n_states: 8, rho: 32}
        - &noisy {<<: *case, _name_: no clean test, n_states: 8, rho: 32, noise: 0.05, least_noise: 0.15}
        - &twins {<<: *case, _name_: twin states, n_states: 8, rho: 32, twins: 3}
      problem.seed: 0
      solver.time_limit: 5.0
      solver.trace: true

    bounds:
      problem:
        - {<<: *case, _name_: "the paper's, N = 20", n_states: 8, rho: 8, n_tests: 20}
        - {<<: *case, _name_: "the paper's, N = 100", n_states: 8, rho: 8}
        - {<<: *noisy, _name_: "no clean test, small", n_tests: 11, rho: 12, least_noise: 0.1}
        - {<<: *twins, _name_: "twin states, small", n_tests: 11, n_states: 4, rho: 16, twins: 2}
        - *case
        - *noisy
        - *twins
      problem.seed: range(2)
      solver.bound: [entropy, huffman, noise]

    peers_dtexp:
      problem.n_tests: ${experiment.peer_sizes}
    peers_pystreed:
      problem.n_tests: ${experiment.peer_sizes}
      solver: {_target_: dtexp.experiments.bench_runs.pystreed, variant: exact, n_rows: 20000, time_limit: 30.0}
      solver.variant: &variants [exact, default, told]
    # Its work does not depend on the probabilities, so one problem a size is enough. N = 6 is out of its reach.
    peers_pyagrum:
      problem.n_tests: ${experiment.peer_sizes}
      problem.seed: 0
      solver: {_target_: dtexp.experiments.bench_runs.pyagrum, time_limit: 60.0}
      at_most: {problem.n_tests: 5}

    rows_dtexp: &rows
      problem: {_target_: dtexp.experiments.bench_problems.binary_rows, source: led, rho: 8, n_rows: 500, seed: 0}
      problem.source: ${experiment.rows}
      problem.rho: ${experiment.row_rhos}
      problem.seed: 0
      solver: {_name_: dtexp, _target_: dtexp.experiments.bench_runs.fit_rows, time_limit: 10.0, threads: 1}
    rows_pystreed:
      <<: *rows
      solver: {_name_: pystreed, _target_: dtexp.experiments.bench_runs.pystreed_on_rows, variant: exact,
               time_limit: 10.0}
      solver.variant: *variants
