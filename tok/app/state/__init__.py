"""What a page shows, kept in its address so that it survives a reload."""
