"""How fast and how well recall searches.

    python tests/benchmarks/recall.py             a warm search of 10,000 rules, against a plain scan of their words
    python tests/benchmarks/recall.py FOLDER      also Recall@5 on labelled histories, against BM25

Each FOLDER/*.jsonl is one person: lines with a `text` and its `lessons`, each with a `group` and a `gist`.
"""

import json
import math
import random
import statistics
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from saidonce.core.config import Config, Places
from saidonce.core.model import Rule
from saidonce.core.recall import Recall
from saidonce.core.review import Review
from saidonce.core.text.words import terms, words


def serving(folder, rules):
    review = Review(Config(places=Places.under(Path(folder))))
    review.store.rules.put(*(Rule(id=key, text=text, scope="user") for key, text in rules.items()))
    return Recall(review)


def bm25(rules, split):
    """The keyword-only baseline, with the usual constants."""
    counts = {key: Counter(split(text)) for key, text in rules.items()}
    spread = Counter(term for found in counts.values() for term in found)
    mean = statistics.mean(found.total() for found in counts.values())

    def search(query):
        asked, scores = set(split(query)), Counter()
        for key, found in counts.items():
            for term in asked & found.keys():
                rarity = math.log(1 + (len(counts) - spread[term] + 0.5) / (spread[term] + 0.5))
                scores[key] += rarity * found[term] * 2.2 / (found[term] + 1.2 * (0.25 + 0.75 * found.total() / mean))
        return [key for key, _ in scores.most_common(5)]

    return search


def milliseconds(search, queries):
    times = []
    for query in queries:
        started = time.perf_counter()
        search(query)
        times.append(1000 * (time.perf_counter() - started))
    return statistics.median(times), statistics.quantiles(times, n=20)[-1]


def speed():
    chance = random.Random(1)
    said = (Path(__file__).parent / "offline/teaching.txt").read_text().splitlines()
    vocabulary = sorted({word for text in said for word in words(text)})
    rules = {str(n): f"{chance.choice(said)} {' '.join(chance.sample(vocabulary, 4))}" for n in range(10_000)}
    queries = chance.sample(said, 200)
    with tempfile.TemporaryDirectory() as folder:
        recall = serving(folder, rules)
        recall.search("warm up")
        ours, plain = milliseconds(recall.search, queries), milliseconds(bm25(rules, terms), queries)
    print(f"10,000 rules, counting included: median {ours[0]:.1f} ms, 95th percentile {ours[1]:.1f} ms")
    print(f"{plain[0] / ours[0]:.1f}x as fast as BM25 by a plain scan")


def quality(histories):
    found, lessons = Counter(), 0
    for history in sorted(histories.glob("*.jsonl")):
        turns = [json.loads(line) for line in history.read_bytes().splitlines()]
        rules = {lesson["group"]: lesson["gist"] for turn in turns for lesson in turn["lessons"]}
        with tempfile.TemporaryDirectory() as folder:
            recall = serving(folder, rules)
            searches = {
                "recall": lambda query, recall=recall: [hit.id for hit in recall.search(query[:8000])],
                "BM25 on stems, without stop words": bm25(rules, terms),
                "BM25 on plain words": bm25(rules, words),
            }
            for turn in filter(lambda turn: turn["lessons"], turns):
                wanted = {lesson["group"] for lesson in turn["lessons"]}
                lessons += len(wanted)
                found.update({name: len(wanted & set(search(turn["text"]))) for name, search in searches.items()})
    for name, number in found.items():
        print(f"Recall@5, {name}: {number / lessons:.3f} ({number} of {lessons})")


if __name__ == "__main__":
    speed()
    if sys.argv[1:]:
        quality(Path(sys.argv[1]))
