# Drafts of records for errors that sidenote did not know. Fill in "solutions",
# and load this file with --catalog. A later --draft only adds to it.

---
# Seen once, as in "anvil 7 is too cold for \"mithril\""
slug: anvil-is-too-cold-for-c00edd
errorMessage: "anvil {} is too cold for \"{}\""
messagePattern: "anvil (.+?) is too cold for \"(.+?)\""
severity: error
tags: [fingerprint-c00edd585427c73b]
solutions:
    - ""

---
# Seen once, as in "the forge {north} has no coal (since 12:30)"
slug: the-forge-north-has-no-coal-since-fc8358
errorMessage: "the forge {{north}} has no coal (since {}:{})"
messagePattern: "the forge \\{north\\} has no coal \\(since (.+?):(.+?)\\)"
severity: warning
tags: [fingerprint-fc83582952f86874]
solutions:
    - ""
