"""The bundled plug-ins: one a folder, each with its own entry point."""
