"""Help for plug-in authors: a package to start from, and schemas of options."""
