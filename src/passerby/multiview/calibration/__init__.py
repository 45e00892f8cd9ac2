"""Finding the cameras and their clocks from the people they see."""
