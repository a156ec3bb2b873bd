"""A stand-in for the outside services, with generated data. It needs only the standard library."""
