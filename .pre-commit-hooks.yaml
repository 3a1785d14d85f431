- id: check-utf8
  name: check that text files are UTF-8
  description: Lists the text files that are not UTF-8, or that declare another encoding.
  entry: stream-detect check
  language: python
  # Not `text`, since pre-commit takes UTF-16 for binary. The command tells the two apart itself.
  types: [file]
