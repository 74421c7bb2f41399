"""Policies, and the learner that trains them. They know no back end."""
