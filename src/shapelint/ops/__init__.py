"""The built-in shape functions, a module for each family of ops. The registry imports each when it is needed.

What families share is in ``common``. One imports another only to build on its rules, and never in a circle.
"""
