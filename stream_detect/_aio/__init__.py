"""The async layer: sources in, text and lines out, on asyncio and trio."""
