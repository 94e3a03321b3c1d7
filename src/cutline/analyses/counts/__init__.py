"""The confusion matrix of each model as the rows count it, which a study and yes-or-no predictions lead with."""
