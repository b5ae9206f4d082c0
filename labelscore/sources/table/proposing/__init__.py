"""Proposing a table's layout. Every rule that looks at a name or a value to do so is here."""
