"""The main job, and the run folder that it leaves."""
