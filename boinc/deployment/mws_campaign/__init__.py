"""Batches and global searches of milkyway_separation on a BOINC server."""
