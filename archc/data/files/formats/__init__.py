"""A module for each library that decodes pictures. It gives a `Header`, and the pixels as they are stored."""
