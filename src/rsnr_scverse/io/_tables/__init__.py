"""Tables that follow no standard: delimited text, worksheets and data frames."""
