"""A file becomes pages: text, paths, pixels and map frames."""
