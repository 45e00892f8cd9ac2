"""Files in and out. Counting from 1, rotation and bit depth are dealt with here and nowhere else."""
