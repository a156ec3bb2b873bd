# All from wiring.yaml.gotmpl.
postgresImage: ~
pythonImage: ~
# The files of the Python package sample_sources, by name.
sampleSources: {}
