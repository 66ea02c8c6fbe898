import pytest

from zoobreak.agents.evaluation.display import short_labels


@pytest.mark.parametrize(
    "expected",
    [
        {"scripted": "scripted", "runs/a/policy.safetensors": "runs/a"},
        {"runs/2026/december/ablation/seed0": "runs/...seed0"},
        {"mine:build,path=weights/seed0.pt": "mine:...seed0.pt"},
        {
            "a/long/wide/pingvasion/seed0": "a/long/wide/...",
            "a/long/deep/pingvasion/seed0": "a/long/deep/...",
        },
    ],
)
def test_labels_are_cut_between_words_and_keep_what_differs(expected):
    assert short_labels(expected, 20) == expected


def test_labels_always_fit_and_differ():
    names = ["a" + "x" * 50, "b" + "x" * 50, "runs/a", "runs/a/policy.safetensors"]
    labels = set(short_labels(names, 20).values())
    assert len(labels) == 4 and max(map(len, labels)) <= 20
