"""Slow, plain references that share no code with the solvers, and the problems to try them on."""

import math
from functools import cache

import numpy as np

import dtexp

LOSSES = ("hamming", "dense", "classes", "graded", "reject")


def figure_2(rho=8.0, **keywords):
    positive = np.array([[0.9, 0.8, 0.4], [0.8, 0.2, 0.0], [0.1, 0.9, 0.1]])
    return dtexp.Problem([0.3, 0.4, 0.3], np.stack([1 - positive, positive], axis=-1), rho, **keywords)


def random_test(rng, n_states, n_outcomes, kind):
    certain = np.eye(n_outcomes)[rng.integers(n_outcomes, size=n_states)]
    noisy = rng.dirichlet(np.ones(n_outcomes), n_states)
    if kind == "noiseless":
        return certain
    if kind == "patchy":
        return np.where(rng.random((n_states, 1)) < 0.7, certain, noisy)
    return noisy if kind == "weak" else 0.85 * certain + 0.15 * noisy


def random_loss(rng, n_states, kind):
    classes = 1 - np.eye(3)[rng.integers(3, size=n_states)]
    return {
        "hamming": None,
        "dense": rng.random((n_states, rng.integers(1, 6))) * 3,
        "classes": classes,
        "graded": classes * rng.choice([0, 0.5, 1, 4], (n_states, 1)) + rng.random((n_states, 1)) * 0.2,
        "reject": np.column_stack([1 - np.eye(n_states), np.full(n_states, 0.3)]),
    }[kind]


def random_problem(seed, losses=LOSSES, kinds=("sharp", "weak", "patchy", "noiseless")):
    """Return (problem, max_depth), mixing every feature of the model."""
    rng = np.random.default_rng(seed)
    n_states = rng.choice([1, 2, 3, 5, 8, 9, 14, 30])
    most_outcomes = rng.choice([2, 2, 2, 3, 4, 5, 6, 7, 9])
    n_tests = rng.integers(0, {2: 7, 3: 6, 4: 5}.get(most_outcomes, 4))
    kinds = rng.choice(kinds, 2)
    counts = rng.integers(rng.choice([1, 2, 2]), most_outcomes + 1, n_tests)
    likelihood = [random_test(rng, n_states, count, rng.choice(kinds)) for count in counts]
    if n_tests > 1 and rng.random() < 0.2:
        likelihood[1] = likelihood[0]
    if n_states > 2 and rng.random() < 0.2:
        for test in likelihood:
            test[2] = test[0]
    prior = rng.dirichlet(np.full(n_states, rng.choice([0.5, 5])))
    if n_states > 1 and rng.random() < 0.2:
        prior[1] = 0
    costs = rng.choice([0, 0.1, 0.5, 1, 3], n_tests, p=[0.05, 0.15, 0.3, 0.3, 0.2]) if rng.random() < 0.5 else None
    repeatable = rng.random() < 0.2
    max_depth = int(rng.integers(0, 4)) if repeatable or rng.random() < 0.2 else None
    rho, loss = rng.choice([0.5, 3, 8, 20, 20, 100, 1000]), random_loss(rng, n_states, rng.choice(losses))
    return dtexp.Problem(prior / prior.sum(), likelihood, rho, loss, costs, repeatable=repeatable), max_depth


def leaf_cost(problem, weights):
    return problem.rho * (weights @ problem.loss).min()


def free_tests(problem, used):
    return [t for t in range(problem.n_tests) if problem.repeatable or t not in used]


def brute_force(problem, max_depth=None, weights=None, used=()):
    """Return the optimum by trying every set of results."""

    @cache
    def value(results):
        joint = problem.prior if weights is None else weights
        for t, x in results:
            joint = joint * problem.likelihood[t][:, x]
        best = leaf_cost(problem, joint)
        if len(results) != max_depth and best > 0:
            for t in free_tests(problem, [*used, *(t for t, _ in results)]):
                children = (tuple(sorted([*results, (t, x)])) for x in range(len(problem.outcomes[t])))
                best = min(best, problem.test_costs[t] * joint.sum() + sum(map(value, children)))
        return best

    return value(())


def posteriors(problem, q, t):
    """Yield (P_x, Q|x) for each possible outcome of a test."""
    for column in problem.likelihood[t].T:
        if (chance := q @ column) > 0:
            yield chance, q * column / chance


def g_bound(q, rho, b):
    """Eqs. 26 and 27."""
    q = sorted(q, reverse=True)
    return min(
        -sum(p * math.log(p, b) for p in [q[0] + sum(q[m:]), *q[1:m]] if p > 0) + rho * sum(q[m:])
        for m in range(1, len(q) + 1)
    )


def approx(problem, q, tests, epsilon):
    """Fig. 4, line by line."""
    best, rho = leaf_cost(problem, q), problem.rho
    if epsilon < rho - 1:
        for t in tests:
            rest = [other for other in tests if other != t]
            cost = 1 + sum(
                p * approx(problem, qx, rest, epsilon * rho / (rho - 1)) for p, qx in posteriors(problem, q, t)
            )
            best = min(best, cost)
    return best


def fast_approx(problem, q, tests, epsilon, ascending):
    """Fig. 5, line by line."""
    best, rho, b = leaf_cost(problem, q), problem.rho, max(2, *map(len, problem.outcomes))
    if epsilon < rho - 1 and tests and best > (1 + epsilon) * g_bound(q, rho, b):
        g = {t: 1 + sum(p * g_bound(qx, rho, b) for p, qx in posteriors(problem, q, t)) for t in tests}
        for t in sorted(tests, key=g.get) if ascending else tests:
            if best > (1 + epsilon) * g[t]:
                rest, wider = [other for other in tests if other != t], epsilon * rho / (rho - 1)
                children = posteriors(problem, q, t)
                best = min(best, 1 + sum(p * fast_approx(problem, qx, rest, wider, ascending) for p, qx in children))
    return best


def entropy(q):
    return -sum(p * math.log2(p) for p in q if p > 0)


def greedy(problem, q, tests, criterion, prune):
    def score(t):
        chances, children = zip(*posteriors(problem, q, t), strict=True)
        if criterion == "expected_cost":
            return -one_step(t)
        impurity = (lambda p: 1 - p @ p) if criterion == "gini" else entropy
        gain = impurity(q) - np.dot(chances, [impurity(child) for child in children])
        return gain / problem.test_costs[t] / (entropy(chances) if criterion == "gain_ratio" else 1)

    def one_step(t):
        return problem.test_costs[t] + sum(p * leaf_cost(problem, qx) for p, qx in posteriors(problem, q, t))

    stop = leaf_cost(problem, q)
    if not tests:
        return stop
    t = max(tests, key=score)
    if not prune and one_step(t) >= stop:
        return stop
    rest = [other for other in tests if other != t]
    below = sum(p * greedy(problem, qx, rest, criterion, prune) for p, qx in posteriors(problem, q, t))
    return min(stop, problem.test_costs[t] + below)


def assert_honest(solution, problem, optimum=None, max_depth=None, epsilon=0.0):
    """Check what every solution promises, whatever the method and however it ended."""
    value = solution.tree.evaluate(problem)
    claimed = (solution.cost, solution.test_cost, solution.loss)
    np.testing.assert_allclose(claimed, (value.cost, value.test_cost, value.loss), rtol=1e-10, atol=1e-12)
    assert max_depth is None or solution.tree.height <= max_depth
    assert (solution.status == "optimal") == (solution.gap <= 1e-9)
    assert (solution.status == "within_epsilon") == (1e-9 < solution.gap <= epsilon)
    if optimum is not None:
        assert solution.lower_bound <= optimum * (1 + 1e-10) + 1e-12
        assert solution.cost >= optimum * (1 - 1e-10) - 1e-12
