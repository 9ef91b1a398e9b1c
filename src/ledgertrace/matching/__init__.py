"""Link and explain: one matcher, the links that it makes, and the catalogue of ordinary business."""
