import numpy as np
import pytest
from sklearn.linear_model import RidgeClassifier

from tensim.model.training.greedy import greedy_order
from tensim.model.training.ridge import LeastSquares, RidgePath, class_targets, damp, sample_weights


@pytest.mark.parametrize("landmarks", [4, 30])
@pytest.mark.parametrize("bias", [True, False])
@pytest.mark.parametrize("balance", [True, False])
def test_the_path_equals_scikit_learn_on_k_over_the_root_of_the_landmarks(landmarks, bias, balance):
    features, others = np.random.default_rng(0).normal(size=(2, 20, 2, landmarks))
    labels = np.repeat([0, 1, 2], [12, 5, 3])
    targets = class_targets(labels, np.arange(3))
    path = RidgePath(LeastSquares(features, targets, sample_weights(labels, balance), bias), landmarks)
    for strength, scores in zip((1e-3, 10.0), path.scores(others, (1e-3, 10.0)), strict=True):
        rival = RidgeClassifier(strength, fit_intercept=bias, class_weight="balanced" if balance else None)
        rival.fit(features.reshape(20, -1) / landmarks**0.5, labels)
        expected = rival.decision_function(others.reshape(20, -1) / landmarks**0.5)
        weights, offset = path.solution(strength)
        np.testing.assert_allclose(scores, expected, atol=1e-8)
        np.testing.assert_allclose(others.reshape(20, -1) @ weights + offset, expected, atol=1e-8)


def test_damping_moves_only_self_similarities_towards_the_nearest_sample():
    features = np.array([[0.2, 1.0], [-0.4, -0.6], [1.0, -0.8]])[:, None]
    damp(features, np.array([2, 0]), 0.5)
    np.testing.assert_allclose(features[:, 0], [[0.2, 0.2], [-0.4, -0.6], [0.6, -0.8]])


@pytest.mark.parametrize("width", [1, 3])
def test_greedy_equals_trying_every_landmark_at_every_step(width):
    random = np.random.default_rng(width)
    features, targets = random.normal(size=(15, width, 9)), random.normal(size=(15, 2))
    features[..., 8] = features[..., 2] + 1e-3 * random.normal(size=(15, width))

    def loss(chosen):
        columns = features[..., chosen].reshape(15, -1)
        weights = np.linalg.solve(columns.T @ columns + 0.3 * np.eye(columns.shape[1]), columns.T @ targets)
        return np.sum((columns @ weights - targets) ** 2) + 0.3 * np.sum(weights**2)

    expected = []
    for _ in range(9):
        expected.append(min(set(range(9)) - set(expected), key=lambda one: loss([*expected, one])))
    assert greedy_order(features, targets, 9, 0.3).tolist() == expected
