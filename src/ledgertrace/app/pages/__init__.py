"""What each address of the app shows or does, in the order in which an auditor meets them."""
