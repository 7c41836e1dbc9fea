"""What the server knows of each project, and how it stays current."""
