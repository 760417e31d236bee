# The family of the paper's section 5.
_name_: paper
_target_: dtexp.generators.random_problem
n_tests: 10  # N
n_states: 8  # K
n_outcomes: 2  # b
rho: 8.0
noise: 0.1  # outcome probabilities come from [0, noise] or [1 - noise, 1]
prior: zipf  # zipf, uniform or dirichlet
zipf_exponent: 1.0
concentration: 1.0  # of the Dirichlet prior
cost_spread: 0.0  # test costs are uniform on 1 +- cost_spread
loss_spread: 0.0  # losses of wrong answers are uniform on 1 +- loss_spread
repeatable: false
seed: 0
