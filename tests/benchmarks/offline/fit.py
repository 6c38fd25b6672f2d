"""Fit the offline distiller's weights to labelled histories (see histories.py) and the model-written sentences.

Usage: python tests/benchmarks/offline/fit.py FOLDER --credit TEXT [--without PERSON] [--to FILE]

The shipped weights rest on 21 people's public, model-labelled histories, which `weights.json` credits and which are not
in this repository, and on the model-written teaching.txt and tasks.txt.
"""

import argparse
import json
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
from histories import group_of, read_histories

from saidonce.core.distill import offline
from saidonce.core.distill.offline.cluster import Pool, clusters, evidence_of
from saidonce.core.distill.offline.score import Weights, note, phrasing, remarks_in, setting
from saidonce.core.text.vectors import WIDTH

HERE = Path(__file__).parent
# Ridge penalties. They are high because a few people's habits must not pass for everyone's.
CLAUSE_PENALTY, DIRECTION_PENALTY, GROUP_PENALTY = 10.0, 6.0, 10.0
UNPENALISED = ("bias", "in_a_turn")


def logistic(rows, labels, weights, penalties):
    """Ridge logistic regression, by Newton's method."""
    fitted = np.zeros(rows.shape[1])
    for _ in range(10):
        chances = 1 / (1 + np.exp(-rows @ fitted))
        curvature = (rows.T * (weights * chances * (1 - chances))) @ rows + np.diag(penalties)
        fitted -= np.linalg.solve(curvature, rows.T @ (weights * (chances - labels)) + penalties * fitted)
    return fitted


def table(features, penalty):
    names = sorted({name for row in features for name in row})
    rows = np.array([[row.get(name, 0.0) for name in names] for row in features], float)
    return names, rows, np.array([0.01 if name in UNPENALISED else penalty for name in names])


@cache
def written_examples():
    teaching = (HERE / "teaching.txt").read_text().splitlines()
    tasks = (HERE / "tasks.txt").read_text().splitlines()
    return [
        (phrasing(remark), remark.features.vector, label, len(teaching) / len(texts))
        for texts, label in ((teaching, True), (tasks, False))
        for remarks in remarks_in(texts)
        for remark in remarks
    ]


@cache
def labelled_examples(history):
    return [
        (phrasing(remark) | setting(remark), remark.features.vector, history.teaches(turn.id, remark.clause.text), 1.0)
        for turn, remarks in zip(history.turns, remarks_in([turn.text for turn in history.turns]), strict=True)
        for remark in remarks
    ]


def fit_clauses(histories):
    examples = written_examples() + [example for history in histories for example in labelled_examples(history)]
    features, vectors, labels, weights = zip(*examples, strict=True)
    names, rows, penalties = table(features, CLAUSE_PENALTY)
    penalties = np.r_[penalties, np.full(WIDTH, DIRECTION_PENALTY)]
    fitted = logistic(np.hstack([rows, vectors]), np.array(labels), np.array(weights), penalties)
    return Weights(clause=named(names, fitted), direction=fitted[len(names) :].round(3).astype(np.float32), group={})


def group_examples(history, weights):
    """Every cluster that the distiller would weigh. Clusters overlap, so each counts for less the more it does."""
    pool = Pool()
    found = list(clusters(pool, pool.add(noted for noted, _ in note(history.turns, weights)), set()))
    uses = np.bincount([saying.row for cluster in found for saying in cluster.sayings])
    return [
        (
            cluster.inputs,
            group_of(history.lessons, {critique.turn for critique in evidence_of(cluster.sayings)}) is not None,
            float(np.mean([uses[saying.row] for saying in cluster.sayings])) ** -0.5,
        )
        for cluster in found
    ]


def fit(histories):
    weights = fit_clauses(histories)
    features, labels, counts = zip(*(row for each in histories for row in group_examples(each, weights)), strict=True)
    names, rows, penalties = table(features, GROUP_PENALTY)
    return replace(weights, group=named(names, logistic(rows, np.array(labels), np.array(counts), penalties)))


def named(names, fitted):
    return {name: round(float(weight), 3) for name, weight in zip(names, fitted, strict=False)}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--credit", required=True, help="whose data this is, and under what licence")
    parser.add_argument("--without", help="leave this person out")
    parser.add_argument("--to", type=Path, default=Path(offline.__file__).with_name("weights.json"))
    asked = parser.parse_args()
    weights = fit([history for history in read_histories(asked.folder) if history.person != asked.without])
    direction = [round(weight, 3) for weight in weights.direction.tolist()]
    stored = {"credit": asked.credit, "group": weights.group, "clause": weights.clause, "direction": direction}
    asked.to.write_text("{\n" + ",\n".join(f'"{key}": {json.dumps(value)}' for key, value in stored.items()) + "\n}\n")


if __name__ == "__main__":
    main()
