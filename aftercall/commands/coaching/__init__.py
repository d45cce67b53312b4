"""The work behind `aftercall markers`, `compare` and `playbook`."""
