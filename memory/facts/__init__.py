"""Facts through time: memories with a subject, a predicate and an object."""
