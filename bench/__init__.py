"""`pixhound bench`: speed and accuracy, each beside a peer or a floor measured in the same run."""
