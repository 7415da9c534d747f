"""From an AST and the sizes of the data to a plan. Nothing here sees an image or imports a kernel."""
