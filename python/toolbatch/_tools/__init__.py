"""Tools, from wherever they come, and what core must be told of them."""
