# What the window's wheel adds to server-environment.yml.
channels: [conda-forge]
dependencies:
  - qt6-main
