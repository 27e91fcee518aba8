"""What `Film` needs to make a video: a software renderer and a file writer."""
