"""A package, so that its fixtures end before the GitOps drills delete the cluster."""
