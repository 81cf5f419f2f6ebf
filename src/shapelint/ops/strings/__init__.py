"""Strings: converting, hashing, matching, joining and splitting them, as bytes or as Unicode."""
