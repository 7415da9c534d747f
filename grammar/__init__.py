"""The Lark grammar of architecture strings, `archc.lark`, as an importable resource."""
