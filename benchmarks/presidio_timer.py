"""Times Presidio. Runs in Presidio's own environment, so it imports nothing of aftercall.

Reads {"rounds": N, "calls": [[turn, ...], ...]} and prints the CPU seconds of each round.
"""

import json
import sys
import time

import tldextract  # type: ignore[import-not-found]
from presidio_analyzer import AnalyzerEngine  # type: ignore[import-not-found]


def main() -> None:
    job = json.load(sys.stdin)
    # Its email recogniser would otherwise download the public suffix list.
    tldextract.extract = tldextract.TLDExtract(suffix_list_urls=(), cache_dir=None)
    analyzer = AnalyzerEngine()  # en_core_web_lg and the default recognisers
    analyzer.analyze("Write to Jo Marsh at jo@example.com or ring 415-555-0122.", language="en")
    seconds = []
    for _ in range(job["rounds"]):
        started = time.process_time()
        for turns in job["calls"]:
            for text in turns:
                analyzer.analyze(text, language="en")
        seconds.append(time.process_time() - started)
    json.dump(seconds, sys.stdout)


if __name__ == "__main__":
    main()
