"""Results print as the commands' tables, and stay dicts."""

import copy
import json
import pickle
import pprint

import pytest
import yaml

from zoobreak import agents
from zoobreak.train.evaluate import evaluation_document, print_evaluation
from zoobreak.train.tournament import print_tournament, tournament

RULES = {"num_players": 2, "rounds": 1}


@pytest.fixture(scope="module")
def document():
    return evaluation_document("novice", "pingvasion", ["random"], 20, compare="scripted", **RULES)


def test_an_evaluation_prints_what_the_command_does(document, capsys, tmp_path):
    print_evaluation(document)
    printed = capsys.readouterr().out.rstrip()
    (tmp_path / "e.json").write_text(json.dumps(document))
    stored = agents.read_evaluation(tmp_path / "e.json")
    for one in document, document["results"][0], stored, stored["results"][0]:
        assert repr(one) == str(one) == pprint.pformat(one) == printed


def test_a_tournament_prints_what_the_command_does(capsys):
    document = tournament(["random", "novice"], "pingvasion", 20, **RULES)
    print_tournament(document)
    assert repr(document) == capsys.readouterr().out.rstrip()


def test_the_results_inside_a_result_print_their_own_figures(document):
    other = document["results"][0].other
    assert "Agent: scripted" in repr(other) and f"{other.win_rate:.4f}" in repr(other)
    varied = agents.evaluate(
        "novice", "voila_lours", games=20, variants=[{}, {"paws": 2}], num_players=1
    )
    assert ["paws=2" in repr(one) for one in varied.variants] == [False, True]
    assert "--details" not in repr(varied.variants[0])


def test_a_result_is_still_plain_data(document):
    plain = json.loads(json.dumps(document))
    assert isinstance(document, dict) and document == plain
    assert yaml.safe_load(yaml.safe_dump(document)) == yaml.safe_load(yaml.dump(document)) == plain
    for again in pickle.loads(pickle.dumps(document)), copy.deepcopy(document):
        assert again == document and repr(again["results"][0]) == repr(document)


def test_a_result_that_lost_a_figure_prints_as_a_dict(document):
    result = copy.deepcopy(document["results"][0])
    del result["ci95"]
    assert repr(result) == repr(dict(result))
