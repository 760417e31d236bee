import numpy as np
import pytest

import dtexp
from dtexp.tree import LEAF


@pytest.fixture
def write(tmp_path):
    def write(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def full_tree():
    """Make the tree that runs every test in turn, with the best action at each node."""

    def full_tree(problem):
        test, first_child, weights = [], [], [problem.prior]
        depths = [0]
        for depth, weight in zip(depths, weights, strict=True):
            is_leaf = depth == problem.n_tests
            test.append(LEAF if is_leaf else depth)
            first_child.append(LEAF if is_leaf else len(depths))
            for column in () if is_leaf else problem.likelihood[depth].T:
                depths.append(depth + 1)
                weights.append(weight * column)
        action = (np.array(weights) @ problem.loss).argmin(axis=1)
        arrays = np.array(test), action, np.array(first_child), np.sum(weights, axis=1)
        return dtexp.Tree(*arrays, problem.tests, problem.outcomes, problem.actions)

    return full_tree


@pytest.fixture
def random_problem():
    """Make a small problem with tests of two or three outcomes, some impossible."""

    def random_problem(seed, n_tests=3, own_loss=False):
        rng = np.random.default_rng(seed)
        likelihood = []
        for _ in range(n_tests):
            chances = rng.dirichlet(np.full(rng.integers(2, 4), 0.5), size=4)
            chances[chances < 0.08] = 0
            likelihood.append(chances / chances.sum(axis=1, keepdims=True))
        loss = rng.uniform(0, 3, (4, 3)) if own_loss else None
        return dtexp.Problem(rng.dirichlet(np.ones(4)), likelihood, 30, loss, rng.uniform(0.5, 2, n_tests))

    return random_problem
