# Worker processes on this machine.
_target_: dtexp.harness.local.LocalWorkers
workers: null  # by default, one a core
