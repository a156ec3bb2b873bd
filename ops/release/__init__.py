"""Rendering an environment, and releasing it to the branch that ArgoCD syncs."""
