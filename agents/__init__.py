"""Policies, and the learner that trains them. They know no back end."""

ENTROPY_FORMS = ("sampled", "per_use")  # here, to be read without loading torch
