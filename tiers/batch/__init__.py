"""Jobs over a whole corpus, in which a bad file costs no other file its result."""
