"""`tok choose`: ranking the candidates, and the reasons for the pick."""
