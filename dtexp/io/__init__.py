"""Tables in; JSON, text, rules, DOT and pictures out."""
