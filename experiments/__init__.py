"""One module a study: stored rows in, figures and verdicts out."""
