"""What a metric can reach at fixed limits in the population, such as sensitivity at 90% specificity."""
