"""Images: their formats, colours and geometry, and boxes on them."""
