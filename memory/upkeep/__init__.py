"""Keeping the store small and safe: consolidation, backups, exports and imports."""
