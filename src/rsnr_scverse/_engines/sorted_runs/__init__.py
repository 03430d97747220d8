"""Order statistics of two classes, under any number of labellings."""
