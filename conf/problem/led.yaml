# Breiman et al.'s seven-segment display.
_name_: led
_target_: dtexp.generators.led_display
noise: 0.1
rho: 8.0
repeatable: false
