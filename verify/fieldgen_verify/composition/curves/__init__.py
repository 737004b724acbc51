"""The argument for each method of scalar multiplication."""
