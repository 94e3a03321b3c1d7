"""Why each flagged case was flagged, from columns that add up to its score."""
