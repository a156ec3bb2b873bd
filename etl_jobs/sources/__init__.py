"""What the extract jobs read: outside services, and the warehouse for an export."""
