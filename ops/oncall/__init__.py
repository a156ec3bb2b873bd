"""What is behind `make status`, `make logs` and `make why`."""
