# A table from a file.
_name_: table
_target_: dtexp.read_problem
path: ???
rho: 8.0
loss: null  # a file with a loss matrix; Hamming loss by default
states_in_rows: false
repeatable: false
sheet: null
encoding: utf-8-sig
