"""One module for each compiler. `install` is given the compiler's module once that has been imported."""
