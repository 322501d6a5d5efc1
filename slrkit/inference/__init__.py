"""Puts a trained model to work: on clips, labelled sets, a camera and long videos."""
