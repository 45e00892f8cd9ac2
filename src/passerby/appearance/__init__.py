"""What people look like: features of a box's pixels, and how to compare them."""
