"""The built-in shape functions, a module for each family of ops. The registry imports each when it is needed."""
