# With `--sdm conda`: the C compiler that Triton needs, for nodes that have none.
channels: [conda-forge]
dependencies:
  - c-compiler
