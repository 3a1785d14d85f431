"""What the drivers share: lines, messages, deadlines and replies. No I/O."""
