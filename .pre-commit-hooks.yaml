- id: shapelint
  name: shapelint
  description: Check the shapes and types in TensorFlow graphs, without TensorFlow
  entry: shapelint check --skip-unrecognized --force-exclude
  language: python
  # Graphs, and the files that belong to one. Each of those stands for its model.
  files: |-
    (?xi)
      \.(pb|pbtxt|pbtext|meta|graphdef|textproto|txtpb)(\.gz)?$
    | \.(bin|index|data-\d+-of-\d+)$
    | (^|/)(variables|assets|assets\.extra)/
    | (^|/)(saved_model\.cpb|model\.json|group\d+-shard\d+of\d+)$
  # Links too, which pre-commit leaves out by default.
  types: []
  types_or: [file, symlink]
  # One process sees all the names, so it checks each model once. It uses all cores itself.
  require_serial: true

- id: shapelint-diff
  name: shapelint diff
  description: Stop a change to a TensorFlow model that would break its clients
  entry: shapelint diff --against HEAD --deleted --skip-unrecognized --force-exclude
  language: python
  # Graphs, and kept contracts. --deleted finds the models whose other files have changed.
  files: (?i)\.(pb|pbtxt|pbtext|meta|graphdef|textproto|txtpb)(\.gz)?$|(^|/)model\.json$|contract\.json$
  # pre-commit names no deleted file, so --deleted has to look for those even if nothing else changed.
  always_run: true
  require_serial: true
  # pre-commit hides the output of a hook that passes, and "Passed" would then cover what was not compared.
  verbose: true
