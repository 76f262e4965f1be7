"""Where a batch's tasks run: on threads, in processes of this machine, or on a cluster."""
