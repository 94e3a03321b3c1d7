"""What a model does: its confusion matrix, ranking, calibration, grades and stability."""
