"""An estate as Slurm, Kubernetes and NetBox export it."""
