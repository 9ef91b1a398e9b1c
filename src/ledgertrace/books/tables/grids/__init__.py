"""Files and frames to sheets of text cells. Nothing here knows what the cells mean."""
