"""Super-resolution by self-examples: the methods of Bevilacqua et al. and Wang et al., and what they share."""
