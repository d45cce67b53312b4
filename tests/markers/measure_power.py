"""How often `compare` is fooled, and how often it finds a planted effect.

python -m tests.markers.measure_power
"""

from agents.markers.playbook import write_playbook
from tests.markers.test_comparison import compared, marked
from tests.support.marked_calls import campaign, no_effect, proof_beats_distrust

CAMPAIGNS = 100


def comparisons(size, chance):
    return [compared(marked(campaign(size, chance, seed))) for seed in range(CAMPAIGNS)]


if __name__ == "__main__":
    print(f"Of {CAMPAIGNS} campaigns: calls, any claim with no effect, ranked first, recommended")
    for size in (100, 300, 1000):
        fooled = sum(each.found_something for each in comparisons(size, no_effect))
        planted = comparisons(size, proof_beats_distrust)
        first = sum(each.differentiators[0].feature.endswith(".social_proof") for each in planted)
        advised = sum(
            any(claim.advice.startswith("Try social") for claim in write_playbook(each).advised)
            for each in planted
        )
        print(size, fooled, first, advised, flush=True)
