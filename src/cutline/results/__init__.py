"""What a run found, as frozen records, and their saved form."""
