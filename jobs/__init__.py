"""What users run: Ray start-up, Ray Data indexing, serving and the command line. Installed as `ngm_jobs`."""
