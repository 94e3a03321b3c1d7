"""Tables that stay on an engine. The queries are written once, with Narwhals; `backends` holds what differs."""
