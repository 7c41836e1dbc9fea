"""The checks behind `anchorwatch doctor`. Each problem comes with its remedy."""
