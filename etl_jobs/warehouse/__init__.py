"""The warehouse: `connection.connect()` gives a dialect, and the other modules work through it."""
