"""The local web app: routes over the same pipeline, engagement file and templates as the command line."""
