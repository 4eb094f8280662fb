"""Sessions across pieces and files: their order, the shuffle, and the units they are cut into."""
