"""How much of a lesson's evidence a search finds in its first ten results.

Run: .venv/bin/python tests/benchmarks/search_quality.py HISTORY.jsonl...

Each file is one person's turns: `{"text", "lessons": [{"group", "span", "gist"}]}` a line. Every lesson that was said
twice or more is searched for by its gist, and by each of its first three quotes, as "more like this" does.
"""

import json
import statistics
import sys
from collections import defaultdict
from pathlib import Path

from saidonce.core.text.search import WordIndex


def main() -> None:
    shares = defaultdict(list)
    for file in sys.argv[1:]:
        turns = [json.loads(line) for line in Path(file).read_bytes().splitlines()]
        index, groups = WordIndex(turn["text"] for turn in turns), defaultdict(dict)
        for row, turn in enumerate(turns):
            for lesson in turn["lessons"]:
                if lesson["span"] and lesson["gist"]:
                    groups[lesson["group"]][row] = lesson
        for said in (group for group in groups.values() if len(group) > 1):
            queries = [("by its gist", next(iter(said.values()))["gist"], None)]
            queries += [("more like this", said[row]["span"], row) for row in list(said)[:3]]
            for kind, query, own in queries:
                scores = index.scores(query).by_row
                best = [row for row in (-scores).argsort(kind="stable")[:11] if row != own and scores[row]][:10]
                shares[kind].append(len(said.keys() & best) / min(10, len(said.keys() - {own})))
    for kind, found in shares.items():
        print(f"{kind}: {statistics.mean(found):.0%} of the evidence, over {len(found)} searches")


if __name__ == "__main__":
    main()
