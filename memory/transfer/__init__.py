"""Moving what the store holds out to JSON Lines, and in from there or from linksee-memory."""
