"""Results as people read them: text, tables and pictures."""
