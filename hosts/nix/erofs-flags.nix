# With a fixed UUID and none of the builder's extended attributes, a disk is the same on every build.
[
  "-zlz4"
  "-x-1"
  "-U"
  "746f6c6c-6761-4465-8000-000000000000"
]
