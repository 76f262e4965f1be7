"""What outputs say of themselves, when they are due again, and how they are written safely."""
