"""One drill from start to verdict, for the short set and the long."""

from tests.faults import faults
from tests.faults.drill import EmbeddedDrill, KafkaDrill


def run_drill(fault, folder, count, kafka=None):
    """The audit, and how many workers ended themselves along the way."""
    embedded = fault in faults.EMBEDDED
    with EmbeddedDrill(folder, count) if embedded else KafkaDrill(kafka, folder, count) as drill:
        if fault is faults.duplicates:
            drill.workload.repeat_and_shuffle()
        return drill.start().run(fault), drill.restarts


def complaints(fault, audit):
    """What is wrong with this audit. A drill in which the fault did not bite is wrong too."""
    if fault is faults.control:
        return {} if audit.lost else {"the audit saw no loss": True}
    found = audit.broken
    if audit.dead_letters != (len(faults.POISON) if fault is faults.poison else 0):
        found["dead_letters"] = audit.dead_letters
    if not audit.model_requests:
        found["the model was never asked"] = True
    if fault in faults.MODEL_FAULTS and not audit.model_failures:
        found["the model never failed"] = True
    return found
