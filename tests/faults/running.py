"""One drill from start to verdict, for the short set and the long."""

from tests.faults import faults
from tests.faults.drill import ClusterDrill, EmbeddedDrill, KafkaDrill, SmallDiskDrill


def run_drill(fault, folder, count, kafka=None):
    """The audit, and how many workers ended themselves along the way."""
    with _drill_for(fault, folder, count, kafka) as drill:
        if fault is faults.duplicates:
            drill.workload.repeat_and_shuffle()
        return drill.start().run(fault), drill.restarts


def _drill_for(fault, folder, count, kafka):
    if fault in faults.EMBEDDED:
        return (SmallDiskDrill if fault is faults.disk_full else EmbeddedDrill)(folder, count)
    return (ClusterDrill if fault in faults.ON_THREE_BROKERS else KafkaDrill)(kafka, folder, count)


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
    if fault is faults.disk_full and not audit.refused:
        found["the disk was never full"] = True
    if fault in faults.ON_THREE_BROKERS and audit.refused:
        found["refused"] = audit.refused
    return found
