"""Where work runs and where files lie: engines, paths, threads and the event loop."""
