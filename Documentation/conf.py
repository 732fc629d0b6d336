# SPDX-License-Identifier: GPL-2.0
project = "memnode"
copyright = "the memnode authors"
highlight_language = "none"
# Keep "--cross-node" from turning into a dash and a word.
smartquotes = False
