"""The types of states, messages and answers: their layouts, and their values as bytes."""
