"""Effect models and the learners that fit them."""
