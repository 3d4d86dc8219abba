"""Stories that show the product at work. Each module has `tell(lab, kube)`, which fails if the
product does not do what the story says."""
