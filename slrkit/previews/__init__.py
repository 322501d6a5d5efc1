"""Shows what each stream of a recipe sees of one clip."""
