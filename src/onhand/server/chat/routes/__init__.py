"""What the page can ask for, with a file for each subject."""
