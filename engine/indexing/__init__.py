"""From paths to records. Workers never touch the store; one writer commits."""
