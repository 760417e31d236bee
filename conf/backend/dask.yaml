# A running Dask cluster whose workers have the same dtexp installed.
_target_: dtexp.harness.cluster.DaskCluster
address: ???  # of the scheduler, as in tcp://127.0.0.1:8786
timeout: 30.0  # seconds to wait for the scheduler, and then for a first worker
