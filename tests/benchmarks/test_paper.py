import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.svm import SVC

from benchmarks.datasets import Samples
from benchmarks.paper import rivals, runner
from benchmarks.paper.cp import cp_factors, reconstruct
from benchmarks.paper.criterion import Tally, better, tally
from benchmarks.paper.proposed import LEAST_SQUARES, least_squares_decisions, similarity_matrices
from benchmarks.paper.protocols import SYNTHETIC, Pool, Protocol, draw_objects, draw_samples, pairwise
from benchmarks.paper.selection import selected_errors
from tensim.model.algebra.similarity import literal_similarity
from tensim.model.algebra.tensor import unfold


def samples(*shape):
    return np.random.default_rng(0).normal(size=shape)


@pytest.mark.parametrize("count", [30, 31], ids=["equal classes", "unequal"])
@pytest.mark.parametrize("sign", [1, -1])
def test_the_svm_path_equals_scikit_learns_at_every_c(count, sign):
    X, targets = samples(40, 12), sign * (np.arange(40) % 2 * 2.0 - 1)
    X[:, 0] += targets
    kernel = list(rivals.rbf_kernels(X))[-6]  # sigma = 10
    got = rivals.svm_decisions(kernel[:count, :count].copy(), targets[:count], kernel[count:, :count])
    for cost, decisions in zip(rivals.GRID, got.T, strict=True):
        expected = SVC(C=cost, gamma=0.01).fit(X[:count], targets[:count]).decision_function(X[count:])
        np.testing.assert_allclose(decisions, expected, atol=5e-3 * np.abs(expected).max())


def test_the_tensor_kernel_is_equations_29_to_31():
    X = samples(3, 2, 5, 6)  # its modes take both ways to the trace
    expected = 1.0
    for mode, size in enumerate(X.shape[1:]):
        first, second = (np.linalg.svd(unfold(x, mode))[2][:size].T for x in X[:2])
        z = first.T @ second
        expected *= np.exp(-(size - np.trace(z.T @ z)) / 10**2)
    assert list(rivals.tensor_kernels(X, [None]))[-6][0, 1] + 1 == pytest.approx(expected)


def test_the_tensor_kernel_is_constant_on_square_matrices_unless_truncated():
    X = samples(4, 5, 5)
    assert not rivals.subspace_distances(X, 0, None).any()
    assert np.count_nonzero(rivals.subspace_distances(X, 0, 2)) == 12


@pytest.mark.parametrize("shape", [(4, 5), (4, 5, 6)])
def test_shtms_kernel_is_the_double_sum_over_rank_one_terms(shape):
    X = samples(2, *shape)
    by_rank = cp_factors(X, 1e-4)
    expected = np.prod([factor[0].T @ factor[1] for factor in by_rank[2]], axis=0).sum()
    assert list(rivals.shtm_kernels(by_rank))[2][0, 1] == pytest.approx(expected)
    residuals = [np.linalg.norm(reconstruct(factors) - X.reshape(2, -1)) for factors in by_rank]
    assert residuals[0] > residuals[2] > 3 * residuals[-1]


def test_the_proposed_method_is_algorithms_1_and_2():
    X, targets = samples(9, 4, 3, 2), np.arange(7) % 2 * 2.0 - 1
    matrices = list(similarity_matrices(X))
    for matrix, ranks in zip(matrices, [(1, 1, 1), (2, 2, 2), (4, 3, 2)], strict=True):
        assert matrix[1, 5] == pytest.approx(literal_similarity(X[1], X[5], ranks))
    mapped = matrices[-1][:, :7] / 7**0.5
    got = least_squares_decisions(matrices[-1][:7, :7], targets, matrices[-1][7:, :7])
    expected = [
        Ridge(a, fit_intercept=False).fit(mapped[:7], targets).predict(mapped[7:]) for a in rivals.GRID
    ]
    np.testing.assert_allclose(got.T, expected, rtol=1e-5, atol=1e-9)


def test_selection_never_sees_the_test_labels():
    data = Samples(samples(40, 3), np.arange(40) % 2)
    [problem] = pairwise(data, draw_samples(10, 5), runs=1)
    signs = 2.0 * data.y - 1
    tested = np.isin(np.arange(40), problem.test)
    only_on_training, only_on_test = (
        np.outer(signs * flip, signs) for flip in (1 - 2.0 * tested, 1.0 * tested)
    )
    pool = Pool(data.X, data.y, [problem])
    assert selected_errors(pool, [only_on_test], LEAST_SQUARES) != [1.0]
    assert selected_errors(pool, [only_on_test, only_on_training], LEAST_SQUARES) == [1.0]


def test_objects_are_never_split():
    groups = np.arange(150) // 5
    problems = pairwise(Samples(samples(150, 1), groups // 10, groups), draw_objects)
    assert len(problems) == 30
    for problem in problems:
        parts = [problem.test, *(problem.train[problem.folds == fold] for fold in range(3))]
        assert [len(set(groups[part])) for part in parts] == [2, 2, 2, 2]
        assert len(set(groups[np.concatenate(parts)])) == 8


def test_criterion_39_and_the_columns():
    spread = np.array([-0.03, 0.03] * 5)  # a standard error of 0.01
    assert better(0.1 + spread, 0.121 + spread)
    assert not better(0.1 + spread, 0.119 + spread)

    def errors(*means):
        return np.array(means)[:, None] + spread

    found = tally(errors(0.1, 0.1, 0.1, 0.1), [errors(0.2, 0.1, 0.09, 0.05), errors(0.15, 0.2, 0.2, 0.1)])
    assert found == Tally(4, 1, 1, (1, 3), pytest.approx(0.05), behind=2, beaten=1)
    assert tally(np.array([[0.1], [0.1]]), [np.array([[0.1], [0.11]])]).best == 1


def test_the_synthetic_errors_are_those_published(tmp_path):
    errors = runner.run(SYNTHETIC["synthetic-deviation"], "similarity", tmp_path, tmp_path)
    assert max(np.mean(errors[size,]) for size in (100, 200)) <= 0.005
    assert np.mean(errors[50,]) == pytest.approx(0.006)  # one sample over the target of 0.005


@pytest.mark.parametrize("method", runner.METHODS)
def test_a_second_run_computes_nothing(method, tmp_path, monkeypatch):
    y = np.arange(14) % 2
    data = Samples(0.05 * samples(14, 4, 5, 6) + samples(2, 4, 5, 6)[y], y)
    pool = Pool(data.X, y, pairwise(data, draw_samples(5, 2), runs=2))
    protocol = Protocol("", lambda folder: iter([pool]), cp_tolerance=0.1)
    assert runner.run(protocol, method, tmp_path, tmp_path) == {(0, 1): [0, 0]}
    monkeypatch.setattr(runner, "selected_errors", None)
    assert runner.run(protocol, method, tmp_path, tmp_path) == {(0, 1): [0, 0]}
