"""Judge binary classifiers by money and risk."""
