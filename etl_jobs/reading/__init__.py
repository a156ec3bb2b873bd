"""From a stream of bytes to the header and the records of a CSV file."""
