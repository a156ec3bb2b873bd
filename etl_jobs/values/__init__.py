"""What a cell may hold, by column type.

A cleaner takes a cell's text and returns the same value as SQL spells it. It raises ValueError, with the rest of
a sentence that begins with the value, rather than round, cut or guess.
"""
