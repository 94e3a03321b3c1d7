"""Results as text, tables, charts and a page. Views compute no statistics."""
