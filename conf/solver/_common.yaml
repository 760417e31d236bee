_name_: ${.method}
_target_: dtexp.solve
time_limit: 60.0
max_depth: null
memory_limit: 1024
work_limit: null
