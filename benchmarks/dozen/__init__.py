"""A dozen jobs of the kinds found in public coursework, with and without the compiler."""
