"""Statistics, figures and reports from stored Tollgate results."""
