"""Uses a trained model for signs that it was not trained on."""
