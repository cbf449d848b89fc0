- id: marketplace-index
  name: marketplace-index lint
  description: Check that every entry of an agent plugin marketplace installs.
  language: golang
  entry: marketplace-index lint
  args: [--offline]
  # Any file can break a plugin, a deleted one too.
  pass_filenames: false
  always_run: true
