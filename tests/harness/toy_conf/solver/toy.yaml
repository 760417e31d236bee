_name_: toy
_target_: toy_study.solve
signals: .
number: 0
status: done
