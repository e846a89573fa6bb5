import numpy as np
import pytest
import tensorly

from tensim.model.algebra import tensor
from tensim.model.algebra.tensor import batches, change_basis, fold, mlsvd, mode_product, slice_norms, unfold

SHAPES = [(5,), (16, 3), (3, 4, 2), (2, 1, 4, 3), (2, 2, 2, 2, 3)]


def test_the_textbook_example_unfolds_in_all_three_modes():
    example = np.arange(1, 19).reshape(3, 3, 2, order="F")
    assert (example[1, 2, 1], example[2, 0, 0], example[1, 1, 0]) == (17, 3, 5)
    assert unfold(example, 0).tolist() == [
        [1, 4, 7, 10, 13, 16],
        [2, 5, 8, 11, 14, 17],
        [3, 6, 9, 12, 15, 18],
    ]
    assert unfold(example, 1).tolist() == [
        [1, 2, 3, 10, 11, 12],
        [4, 5, 6, 13, 14, 15],
        [7, 8, 9, 16, 17, 18],
    ]
    assert unfold(example, 2).tolist() == [list(range(1, 10)), list(range(10, 19))]


@pytest.mark.parametrize("shape", SHAPES)
def test_fold_inverts_unfold_and_products_equal_tensorlys(shape):
    random = np.random.default_rng(0)
    X = random.normal(size=shape)
    for mode, size in enumerate(shape):
        matrix = random.normal(size=(4, size))
        assert np.array_equal(fold(unfold(X, mode), mode, shape), X)
        np.testing.assert_allclose(mode_product(X, matrix, mode), tensorly.tenalg.mode_dot(X, matrix, mode))


@pytest.mark.parametrize("shape", SHAPES)
def test_the_mlsvd_rebuilds_its_tensor_from_an_all_orthogonal_ordered_core(shape):
    X = np.random.default_rng(1).normal(size=shape)
    core, factors = mlsvd(X)
    np.testing.assert_allclose(change_basis(core, [factor.T for factor in factors]), X)
    for mode, factor in enumerate(factors):
        values = np.linalg.svd(unfold(X, mode), compute_uv=False)
        values = np.pad(values, (0, shape[mode] - len(values)))
        np.testing.assert_allclose(factor.T @ factor, np.eye(shape[mode]), atol=1e-12)
        np.testing.assert_allclose(slice_norms(core, mode), values, atol=1e-12)
        np.testing.assert_allclose(unfold(core, mode) @ unfold(core, mode).T, np.diag(values**2), atol=1e-12)


def test_batches_cover_everything_once_even_if_one_item_is_over_the_budget(monkeypatch):
    monkeypatch.setattr(tensor, "WORKING_ELEMENTS", 10)
    assert list(batches(7, 3)) == [slice(0, 3), slice(3, 6), slice(6, 7)]
    assert list(batches(2, 99)) == [slice(0, 1), slice(1, 2)]
