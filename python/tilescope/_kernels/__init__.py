"""What stands behind `tilescope.language`. The binary does the compiling and the running."""
